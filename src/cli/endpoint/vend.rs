//! `endpoint vend`, and the one showing of a key.

use std::path::{Path, PathBuf};

use crate::{
    access::{Family, Grant},
    base::{files, text::count},
    cli::{
        Global, Outcome,
        api::{Answer, Api},
        env_file,
        out::{self, say},
        terms::{self, TermFlags},
    },
    endpoints::{Reveal, Vend, Vended},
};

#[derive(clap::Args)]
pub struct Flags {
    /// The agent's name
    name: String,
    /// A queue of the endpoint; the webhook feeds the first [default: inbox]
    #[arg(short, long, value_name = "QUEUE")]
    queue: Vec<String>,
    /// Verbs and presets (todo, webhook-admin, all); `switchboard verbs` lists them
    #[arg(long, value_name = "LIST")]
    verbs: Vec<String>,
    /// Add the 19 webhook-admin verbs, which a router needs and a worker does not
    #[arg(long)]
    allow_webhook_admin: bool,
    /// Make no webhook
    #[arg(long)]
    no_webhook: bool,
    /// Write the URL and key to this new file (mode 0600), and print no key
    #[arg(long, value_name = "FILE")]
    env_file: Option<PathBuf>,
    /// Succeed and make nothing if an endpoint of this name has these queues and verbs
    #[arg(long)]
    if_absent: bool,
    /// Show what would be made
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    terms: TermFlags,
}

impl Flags {
    pub async fn run(self, global: Global) -> Outcome {
        let mut verbs = terms::grant(&self.verbs)?;
        if self.allow_webhook_admin {
            verbs =
                Some(verbs.unwrap_or_else(Grant::standard) | Grant::family(Family::WebhookAdmin));
        }
        let mut queues = terms::split(&self.queue).into_iter();
        let mut request = Vend {
            name: self.name,
            queue: queues.next(),
            queues: terms::given(queues.collect()),
            verbs: verbs.map(Grant::names),
            changes: self.terms.changes(),
            webhook: self.no_webhook.then_some(false),
            if_absent: self.if_absent,
            dry_run: self.dry_run,
        };
        let taken = self
            .env_file
            .as_deref()
            .filter(|path| path.symlink_metadata().is_ok());
        let refusal = taken.map(|path| {
            files::failure(
                "write",
                path,
                "it exists, and vend overwrites no file; remove it or name another",
            )
        });
        if let Some(refusal) = refusal.clone().filter(|_| !self.if_absent) {
            return Err(refusal.into());
        }
        let file = self
            .env_file
            .as_deref()
            .filter(|_| taken.is_none())
            .map(files::Pending::at)
            .transpose()?;
        // With the file already there, only an endpoint that is already there will do.
        request.dry_run |= taken.is_some();

        let mut vended: Answer<Vended> = Api::connect(global)
            .await?
            .post(&["endpoints"], &request)
            .await?;
        if let Some(refusal) = refusal.filter(|_| vended.value.dry_run) {
            return Err(refusal.into());
        }
        let saved = match (file, vended.value.reveal.clone()) {
            (Some(file), Some(reveal)) => {
                save_key(file, "", &vended.value.mcp_url, &reveal, &mut vended.json)
                    .map(|()| self.env_file)?
            }
            (Some(_), None) if !vended.value.dry_run => {
                let slug = &vended.value.endpoint.slug;
                out::warn(&format!(
                    "The env file was not written, since a key is shown only once; `switchboard endpoint rotate {slug} --env-file FILE` makes a new one."
                ));
                None
            }
            _ => None,
        };
        vended.show(|vended| reveal(vended, saved.as_deref()))?;
        warn_of(vended.value.endpoint.terms.verbs);
        Ok(())
    }
}

/// Writes the key to an env file, and takes it out of the answer that `--json` prints.
pub fn save_key(
    file: files::Pending,
    earlier: &str,
    mcp_url: &str,
    reveal: &Reveal,
    json: &mut serde_json::Value,
) -> Outcome {
    let written = file.write(&env_file::with_endpoint(earlier, mcp_url, &reveal.token));
    written.map_err(|e| {
        e.in_field(
            "the key was minted but not saved, so get another with `switchboard endpoint rotate`",
        )
    })?;
    if let Some(fields) = json.as_object_mut() {
        fields.retain(|field, _| field != "token" && field != "mcp_json");
    }
    Ok(())
}

/// One line for each risky family among these verbs.
pub fn warn_of(verbs: Grant) {
    verbs
        .risky_families()
        .filter_map(Family::warning)
        .for_each(out::warning);
}

fn reveal(vended: &Vended, saved: Option<&Path>) {
    let (endpoint, terms) = (&vended.endpoint, &vended.endpoint.terms);
    let grant = format!(
        "{} on {}",
        count(terms.verbs.len(), "verb"),
        terms.queues.join(", ")
    );
    let Some(reveal) = &vended.reveal else {
        return match vended.dry_run {
            true => say!(
                "Would vend {} with {grant}: {}\nNothing was made.",
                endpoint.agent_name,
                terms.verbs.names().join(", ")
            ),
            false => say!(
                "{} already exists with {grant}. Nothing was made.",
                endpoint.slug
            ),
        };
    };
    say!("Vended {} with {grant}.\n", endpoint.slug);
    let ingest_url = out::or_blank(
        vended
            .webhook
            .as_ref()
            .map(|webhook| webhook.ingest_url.expose()),
    );
    let expires = out::or_blank(terms.expires_at);
    out::facts([
        ("MCP URL", vended.mcp_url.clone()),
        ("Key", key(reveal, saved)),
        ("Ingest URL", ingest_url.clone()),
        ("Expires", expires),
    ]);
    what_next(reveal, saved);
    if !ingest_url.is_empty() {
        say!("\nSend it a todo:\n\n    curl {ingest_url} -d '{{\"title\": \"Say hello\"}}'");
    }
}

pub fn key(reveal: &Reveal, saved: Option<&Path>) -> String {
    saved.map_or_else(
        || reveal.token.expose().into(),
        |path| format!("in {}", path.display()),
    )
}

pub fn what_next(reveal: &Reveal, saved: Option<&Path>) {
    match saved {
        Some(path) => {
            say!(
                "\nTake a todo:\n\n    switchboard todo next --env-file {}",
                out::shell_word(&path.to_string_lossy())
            )
        }
        None => say!(
            "\nThe key is shown only now. Paste this into the agent's .mcp.json:\n\n{}",
            out::block(&out::pretty(&reveal.mcp_json))
        ),
    }
}
