//! `endpoint rotate` and `endpoint revoke`.

use std::path::{Path, PathBuf};

use super::{
    key_file::KeyFile,
    leftovers,
    reveal::{key_or_place, print_next_step},
};
use crate::{
    access::EndpointState,
    api::routes,
    base::{Span, files, json::Nothing, text::count},
    cli::{
        Global, Outcome,
        api::Api,
        env_file,
        out::{self, Consent, say},
        terms,
    },
    endpoints::Rotate,
};

#[derive(clap::Args)]
pub struct RotateFlags {
    /// The endpoint's slug, id or name
    #[arg(value_name = "REF")]
    reference: String,
    /// Let earlier keys work for this long, up to 7d. Without it they end now, and open leases are
    /// released
    #[arg(long, value_name = "DURATION", value_parser = terms::span)]
    grace: Option<Span>,
    /// Write the URL and key to this file (mode 0600), and print no key
    #[arg(long, value_name = "FILE")]
    env_file: Option<PathBuf>,
    #[command(flatten)]
    consent: Consent,
}

impl RotateFlags {
    pub async fn run(self, global: Global) -> Outcome {
        let path = self.env_file.as_deref();
        let key_file = path.map(KeyFile::update).transpose()?;
        let api = Api::connect(global).await?;
        let slug = find_slug(&api, &self.reference).await?;
        if let Some(path) = path {
            refuse_file_of_another(&api, path, &slug).await?;
        }
        let end = match self.grace {
            None | Some(Span(0)) => "now".into(),
            Some(grace) => format!("in {grace}"),
        };
        self.consent.ask(&format!(
            "Rotate {slug}? Its earlier keys and OAuth clients stop working {end}."
        ))?;

        let request = Rotate {
            grace_seconds: self.grace.map(|grace| grace.0),
        };
        let mut answer = api
            .send_for(routes::ROTATE_ENDPOINT, &slug, &request)
            .await?;
        if let Some(file) = key_file {
            let rotated = &answer.value;
            file.save(&slug, &rotated.mcp_url, &rotated.reveal, &mut answer.json)?;
        }
        answer.show(|rotated| {
            let leases = count(rotated.leases_released, "lease");
            say!("Rotated {slug}. Earlier keys end {end}; {leases} released.\n");
            out::facts([
                ("MCP URL", rotated.mcp_url.clone()),
                ("Key", key_or_place(&rotated.reveal, path)),
            ]);
            print_next_step(&rotated.reveal, path);
        })?;
        leftovers::print_after_key_ended(&api, &slug).await;
        Ok(())
    }
}

/// A key is shown once, so writing over another active endpoint's would lose it.
async fn refuse_file_of_another(api: &Api, path: &Path, slug: &str) -> Outcome {
    if !path.is_file() {
        return Ok(());
    }
    let settings = env_file::EnvFile::read(path)?;
    let Some(url) = settings.get(env_file::URL) else {
        return Ok(());
    };
    let holder = url
        .trim_end_matches('/')
        .rsplit('/')
        .next()
        .unwrap_or_default();
    if holder == slug {
        return Ok(());
    }
    let endpoints = api.send(routes::LIST_ENDPOINTS, &Nothing {}).await?;
    for endpoint in endpoints.value {
        if endpoint.slug == holder && endpoint.state == EndpointState::Active {
            let why = format!("it holds the key of {holder}; name another file");
            return Err(files::failure("write", path, why).into());
        }
    }
    Ok(())
}

#[derive(clap::Args)]
pub struct RevokeFlags {
    /// The endpoint's slug, id or name
    #[arg(value_name = "REF")]
    reference: String,
    #[command(flatten)]
    consent: Consent,
}

impl RevokeFlags {
    pub async fn run(self, global: Global) -> Outcome {
        let api = Api::connect(global).await?;
        let slug = find_slug(&api, &self.reference).await?;
        self.consent
            .ask(&format!("Revoke {slug}? This cannot be undone."))?;
        let revoked = api
            .send_for(routes::REVOKE_ENDPOINT, &slug, &Nothing {})
            .await?;
        revoked.show(|_| say!("Revoked {slug}. Its credentials no longer work."))?;
        leftovers::print_after_key_ended(&api, &slug).await;
        Ok(())
    }
}

/// A name can come to mean another endpoint, so the question and the change both use the slug.
async fn find_slug(api: &Api, reference: &str) -> Outcome<String> {
    let endpoint = api
        .send_for(routes::GET_ENDPOINT, reference, &Nothing {})
        .await?;
    Ok(endpoint.value.slug)
}
