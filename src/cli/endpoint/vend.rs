//! `endpoint vend`.

use std::path::{Path, PathBuf};

use super::{
    key_file::KeyFile,
    reveal::{key_or_place, print_next_step, print_warnings},
};
use crate::{
    access::{Family, Grant, terms::Term},
    api::routes,
    base::{files, text::count},
    cli::{
        Failure, Global, Outcome,
        api::Api,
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
        let mut request = self.request()?;
        terms::warn_of_bare_lifetime(self.terms.typed_lifetime.as_deref());
        let mut key_file = None;
        let mut taken_path = None;
        if let Some(path) = self.env_file.as_deref() {
            if path.symlink_metadata().is_err() {
                key_file = Some(KeyFile::create(path)?);
            } else if self.if_absent {
                // With the file already there, only an endpoint that is already there will do.
                taken_path = Some(path);
                request.dry_run = true;
            } else {
                return Err(path_is_taken(path));
            }
        }

        let api = Api::connect(global).await?;
        let mut answer = api.send(routes::VEND_ENDPOINT, &request).await?;
        let vended = &answer.value;
        if let Some(path) = taken_path
            && vended.dry_run
        {
            return Err(path_is_taken(path));
        }

        let slug = &vended.endpoint.slug;
        match (key_file, &vended.reveal) {
            (Some(file), Some(reveal)) => {
                file.save(slug, &vended.mcp_url, reveal, &mut answer.json)?
            }
            (Some(_), None) if !vended.dry_run => out::warn(&format!(
                "The env file was not written, since a key is shown only once; \
                 `switchboard endpoint rotate {slug} --env-file FILE` makes a new one."
            )),
            _ => {}
        }
        answer.show(|vended| print_outcome(vended, self.env_file.as_deref()))?;
        let terms = &vended.endpoint.terms;
        print_warnings(terms.verbs, terms, vended.warning.as_deref());
        print_differences(vended);
        Ok(())
    }

    fn request(&self) -> Outcome<Vend> {
        let mut verbs = terms::grant(&self.verbs)?;
        if self.allow_webhook_admin {
            let named = verbs.unwrap_or_else(Grant::standard);
            verbs = Some(named | Grant::family(Family::WebhookAdmin));
        }
        let mut queues = terms::split(&self.queue).into_iter();
        Ok(Vend {
            name: self.name.clone(),
            queue: queues.next(),
            queues: terms::given(queues.collect()),
            verbs: verbs.map(Grant::names),
            changes: self.terms.changes.clone(),
            webhook: if self.no_webhook { Some(false) } else { None },
            if_absent: self.if_absent,
            dry_run: self.dry_run,
        })
    }
}

fn path_is_taken(path: &Path) -> Failure {
    let why = "it exists, and vend overwrites no file; remove it or name another";
    files::failure("write", path, why).into()
}

fn print_outcome(vended: &Vended, env_file: Option<&Path>) {
    let endpoint = &vended.endpoint;
    let terms = &endpoint.terms;
    let grant = format!(
        "{} on {}",
        count(terms.verbs.len(), "verb"),
        terms.queues.join(", ")
    );
    if let Some(reveal) = &vended.reveal {
        say!("Vended {} with {grant}.\n", endpoint.slug);
        print_secrets(vended, reveal, env_file);
    } else if vended.dry_run {
        let verbs = terms.verbs.names().join(", ");
        say!("Would vend {} with {grant}: {verbs}", endpoint.agent_name);
        say!("Nothing was made.");
    } else {
        say!(
            "{} already exists with {grant}. Nothing was made.",
            endpoint.slug
        );
    }
}

fn print_secrets(vended: &Vended, reveal: &Reveal, env_file: Option<&Path>) {
    let ingest_url = vended
        .webhook
        .as_ref()
        .map(|webhook| webhook.ingest_url.expose());
    out::facts([
        ("MCP URL", vended.mcp_url.clone()),
        ("Key", key_or_place(reveal, env_file)),
        ("Ingest URL", out::or_blank(ingest_url)),
        ("Expires", out::or_blank(vended.endpoint.terms.expires_at)),
    ]);
    print_next_step(reveal, env_file);
    if let Some(url) = ingest_url {
        say!("\nSend it a todo:\n\n    curl {url} -d '{{\"title\": \"Say hello\"}}'");
    }
}

/// Names on standard error each term that `--if-absent` found to be other than asked.
fn print_differences(vended: &Vended) {
    let slug = &vended.endpoint.slug;
    for difference in &vended.differences {
        let Some(term) = Term::stored_as(&difference.field) else {
            continue;
        };
        out::warning(format!(
            "{} is {} on {slug}, not {} as asked. To change it, pass --{} to \
             `switchboard endpoint edit {slug}`.",
            term.field,
            term.describe(&difference.before),
            term.describe(&difference.after),
            term.flag,
        ));
    }
}
