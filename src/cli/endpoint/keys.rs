//! `endpoint rotate` and `endpoint revoke`.

use std::path::{Path, PathBuf};

use super::{
    reach::stays_live,
    vend::{key, save_key, what_next},
};
use crate::{
    access::EndpointState,
    base::{Span, files, json::Nothing, text::count},
    cli::{
        Global, Outcome,
        api::{Answer, Api},
        env_file, input,
        out::{self, Consent, say},
        terms,
    },
    endpoints::{EndpointRow, Revoked, Rotate, Rotated},
};

#[derive(clap::Args)]
pub struct RotateFlags {
    /// The endpoint's slug, id or name
    #[arg(value_name = "REF")]
    reference: String,
    /// Let earlier keys work for this long, up to 7d. Without it they end now, and open leases are released
    #[arg(long, value_name = "DURATION", value_parser = terms::span)]
    grace: Option<Span>,
    /// Write the URL and key to this file (mode 0600), and print no key
    #[arg(long, value_name = "FILE")]
    env_file: Option<PathBuf>,
    #[command(flatten)]
    consent: Consent,
}

impl RotateFlags {
    pub async fn rotate(self, global: Global) -> Outcome {
        let path = self.env_file.as_deref();
        let earlier = path
            .filter(|path| path.is_file())
            .map(input::read_text)
            .transpose()?
            .unwrap_or_default();
        if let Some(path) = path.filter(|_| earlier.trim_start().starts_with('{')) {
            let why = "it is JSON, not an env file; rotate without --env-file to be shown a new .mcp.json";
            return Err(files::failure("write", path, why).into());
        }
        // Replacing a link would leave the old key in the file that it points to.
        let file = path
            .map(|path| files::Pending::at(&path.canonicalize().unwrap_or(path.into())))
            .transpose()?;
        let api = Api::connect(global).await?;
        let slug = api
            .get::<EndpointRow>(&["endpoints", &self.reference], &Nothing {})
            .await?
            .value
            .slug;
        if let Some(path) = path {
            spare_other_endpoints(&api, path, &earlier, &slug).await?;
        }
        let end = self
            .grace
            .filter(|grace| grace.0 > 0)
            .map_or("now".into(), |grace| format!("in {grace}"));
        self.consent.ask(&format!(
            "Rotate {slug}? Its earlier keys and OAuth clients stop working {end}."
        ))?;

        let request = Rotate {
            grace_seconds: self.grace.map(|grace| grace.0),
        };
        let mut rotated: Answer<Rotated> =
            api.post(&["endpoints", &slug, "rotate"], &request).await?;
        if let Some(file) = file {
            save_key(
                file,
                &earlier,
                &rotated.value.mcp_url,
                &rotated.value.reveal,
                &mut rotated.json,
            )?;
        }
        rotated.show(|rotated| {
            say!(
                "Rotated {slug}. Earlier keys end {end}; {} released.\n",
                count(rotated.leases_released, "lease")
            );
            out::facts([
                ("MCP URL", rotated.mcp_url.clone()),
                ("Key", key(&rotated.reveal, path)),
            ]);
            what_next(&rotated.reveal, path);
        })?;
        stays_live(&api, &slug, None).await;
        Ok(())
    }
}

/// A key is shown once, so writing over another endpoint's would lose it.
async fn spare_other_endpoints(api: &Api, path: &Path, text: &str, slug: &str) -> Outcome {
    let settings = dotenvy::from_read_iter(text.as_bytes()).flatten();
    let Some((_, url)) = settings.filter(|(name, _)| name == env_file::URL).last() else {
        return Ok(());
    };
    let holder = url
        .trim()
        .trim_end_matches('/')
        .rsplit('/')
        .next()
        .unwrap_or_default();
    let endpoints: Vec<EndpointRow> = api.get(&["endpoints"], &Nothing {}).await?.value;
    if holder != slug
        && endpoints
            .iter()
            .any(|endpoint| endpoint.slug == holder && endpoint.state == EndpointState::Active)
    {
        return Err(files::failure(
            "write",
            path,
            format!("it holds the key of {holder}; name another file"),
        )
        .into());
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
    pub async fn revoke(self, global: Global) -> Outcome {
        let api = Api::connect(global).await?;
        let slug = api
            .get::<EndpointRow>(&["endpoints", &self.reference], &Nothing {})
            .await?
            .value
            .slug;
        self.consent
            .ask(&format!("Revoke {slug}? This cannot be undone."))?;
        let revoked: Answer<Revoked> = api
            .post(&["endpoints", &slug, "revoke"], &Nothing {})
            .await?;
        revoked.show(|_| say!("Revoked {slug}. Its credentials no longer work."))?;
        stays_live(&api, &slug, None).await;
        Ok(())
    }
}
