//! `connection add`, `list`, `check`, `secret` and `remove`.

use std::path::PathBuf;

use super::{
    api::Api,
    failure::{Failure, Outcome},
    global::Global,
    input,
    out::{self, Consent, or_blank, say},
};
use crate::{
    api::routes,
    base::{json::Nothing, text::count},
    forge::Kind,
    links::{
        AddConnection, CheckedConnection, CheckedRepo, ConnectionRef, ConnectionRemoval,
        ConnectionRow, ConnectionSecret, SetConnectionSecret,
    },
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Connect to a forge, and show the login that it knows the secret by
    Add {
        /// A name for it, such as forge
        name: String,
        /// github (also Enterprise Server) or gitea (also Forgejo)
        #[arg(long, value_parser = parse_kind)]
        kind: Kind,
        /// The forge's web address [default for github: `https://github.com`]
        #[arg(long)]
        url: Option<String>,
        #[command(flatten)]
        secret: SecretFlags,
    },
    /// List connections
    List,
    /// Name each permission that a linked repository lacks for the verbs in use
    Check {
        /// From `connection list`
        name: String,
    },
    /// Replace a connection's token or private key
    Secret {
        /// From `connection list`
        name: String,
        #[command(flatten)]
        secret: SecretFlags,
    },
    /// Remove a connection and its links; its unsent actions fail
    Remove {
        /// From `connection list`
        name: String,
        #[command(flatten)]
        consent: Consent,
    },
}

fn parse_kind(text: &str) -> Result<Kind, &'static str> {
    text.trim()
        .parse()
        .map_err(|_| "write github or gitea; Forgejo is gitea")
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("secret").required(true))]
pub struct SecretFlags {
    /// A file with an access token; - is standard input
    #[arg(long, value_name = "FILE", group = "secret")]
    token_file: Option<PathBuf>,
    /// In place of a token: a GitHub App's id
    #[arg(
        long,
        value_name = "ID",
        group = "secret",
        requires = "private_key_file"
    )]
    app_id: Option<i64>,
    /// That App's private key, in PEM; - is standard input
    #[arg(
        long,
        value_name = "FILE",
        requires = "app_id",
        conflicts_with = "token_file"
    )]
    private_key_file: Option<PathBuf>,
}

impl SecretFlags {
    fn read(self) -> Outcome<ConnectionSecret> {
        let read = |path: Option<PathBuf>| path.as_deref().map(input::read_secret).transpose();
        Ok(ConnectionSecret {
            token: read(self.token_file)?,
            app_id: self.app_id,
            private_key: read(self.private_key_file)?,
        })
    }
}

impl Command {
    pub async fn run(self, global: Global) -> Outcome {
        let api = Api::connect(global).await?;
        match self {
            Self::Add {
                name,
                kind,
                url,
                secret,
            } => {
                let secret = secret.read()?;
                add(
                    &api,
                    AddConnection {
                        name,
                        kind,
                        url,
                        secret,
                    },
                )
                .await
            }
            Self::List => list(&api).await,
            Self::Check { name } => check(&api, ConnectionRef { name }).await,
            Self::Secret { name, secret } => {
                let secret = secret.read()?;
                set_secret(
                    &api,
                    SetConnectionSecret {
                        name,
                        if_id: None,
                        secret,
                    },
                )
                .await
            }
            Self::Remove { name, consent } => {
                consent.ask(&format!(
                    "Remove {}? Its links go too, and its unsent actions fail.",
                    out::line(&name)
                ))?;
                remove(&api, ConnectionRemoval { name, if_id: None }).await
            }
        }
    }
}

fn login_of(connection: &ConnectionRow) -> String {
    or_blank(connection.login.as_deref().map(out::line))
}

async fn add(api: &Api, args: AddConnection) -> Outcome {
    let answer = api.send(routes::ADD_CONNECTION, &args).await?;
    answer.show(|added| {
        let name = &added.name;
        say!("Added {name}. Its login on {} is {}.", added.url, login_of(added));
        say!(
            "Link a webhook to it: switchboard webhook link ID --connection {name} --repos OWNER/REPO"
        );
    })
}

async fn list(api: &Api) -> Outcome {
    let answer = api.send(routes::LIST_CONNECTIONS, &Nothing {}).await?;
    answer.show(|all| {
        out::table(
            ["NAME", "KIND", "URL", "LOGIN", "SECRET", "WEBHOOKS"],
            all.connections.iter().map(row),
            "No connections. Make one with `switchboard connection add`.",
        );
    })
}

fn row(connection: &ConnectionRow) -> [String; 6] {
    let secret = match connection.app_id {
        Some(id) => format!("key of App {id}"),
        None => "token".to_owned(),
    };
    [
        connection.name.clone(),
        connection.kind.to_string(),
        connection.url.clone(),
        login_of(connection),
        secret,
        connection.webhooks.len().to_string(),
    ]
}

async fn check(api: &Api, args: ConnectionRef) -> Outcome {
    let answer = api.send(routes::CHECK_CONNECTION, &args).await?;
    answer.show(print_check)?;
    if answer.value.ok {
        Ok(())
    } else {
        Err(Failure::Found)
    }
}

fn print_check(checked: &CheckedConnection) {
    say!(
        "{} signs in as {}.",
        checked.name,
        out::line(&checked.login)
    );
    if checked.repos.is_empty() && checked.unchecked.is_empty() {
        say!("No repository is linked to it yet.");
    }
    for repo in &checked.repos {
        print_repo(repo);
    }
    for pattern in &checked.unchecked {
        say!("  {pattern}: not checked, as it names no one repository");
    }
}

fn print_repo(checked: &CheckedRepo) {
    let repo = &checked.repo;
    for missing in &checked.missing {
        let needed_by = missing.needed_by.join(", ");
        say!(
            "  {repo}: lacks {}, for {needed_by}",
            out::line(&missing.permission)
        );
    }
    match &checked.error {
        Some(error) => say!("  {repo}: {}", out::line(error)),
        None if checked.missing.is_empty() => say!("  {repo}: ok"),
        None => {}
    }
}

async fn set_secret(api: &Api, args: SetConnectionSecret) -> Outcome {
    let answer = api.send(routes::SET_CONNECTION_SECRET, &args).await?;
    answer.show(|changed| {
        say!(
            "Replaced the secret of {}. Its login is {}.",
            changed.name,
            login_of(changed)
        );
    })
}

async fn remove(api: &Api, args: ConnectionRemoval) -> Outcome {
    let answer = api.send(routes::REMOVE_CONNECTION, &args).await?;
    answer.show(|removed| {
        let links = count(removed.unlinked.len(), "link");
        say!(
            "Removed {} and {links}. Revoke its secret on the forge too.",
            removed.name
        );
    })
}
