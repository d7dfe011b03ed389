//! `open`, `login` and `logout`.

use serde_json::json;

use super::{browser, clients};
use crate::{
    api::routes,
    base::json::Nothing,
    cli::{
        Failure, Global, Outcome,
        api::Api,
        out::{self, say},
    },
    client::{
        login::{
            self, BrowserFlow, DeviceFlow, Issuer, LoginFile, OPERATOR_TOKEN_VARIABLE, StoredLogin,
        },
        variable,
    },
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Open the web pages in a browser, signed in
    Open(Open),
    /// Log the CLI in to a server, through a browser
    Login(Login),
    /// Revoke the stored login and delete it
    Logout(Logout),
    /// The OAuth clients that were approved for an endpoint
    #[command(subcommand)]
    Client(clients::Command),
}

impl Command {
    pub async fn run(self, global: Global) -> Outcome {
        match self {
            Self::Open(flags) => flags.run(global).await,
            Self::Login(flags) => flags.run(global).await,
            Self::Logout(flags) => flags.run(global).await,
            Self::Client(command) => command.run(global).await,
        }
    }
}

#[derive(clap::Args)]
pub struct Open {
    /// Print the link and start no browser
    #[arg(long)]
    print: bool,
}

impl Open {
    async fn run(self, global: Global) -> Outcome {
        let api = Api::connect(global).await?;
        let answer = api.send(routes::CREATE_LOGIN_LINK, &Nothing {}).await?;
        answer.show(|link| {
            if !self.print {
                browser::open(link.url.expose());
                out::warn("If no browser opens, use this link. It works once, within 5 minutes:");
            }
            say!("{}", out::line(link.url.expose()));
        })
    }
}

#[derive(clap::Args)]
pub struct Login {
    /// The server [default: SWITCHBOARD_URL, else the last login's, else this machine's]
    url: Option<String>,
    /// Print the link, to open in a browser on this machine
    #[arg(long)]
    no_browser: bool,
    /// Print a code, to enter in a browser anywhere
    #[arg(long, conflicts_with = "no_browser")]
    device: bool,
}

impl Login {
    async fn run(self, global: Global) -> Outcome {
        let file = LoginFile::find()?;
        let Some(url) = self.url.clone().or_else(|| login::default_server(&file)) else {
            let usage = "name the server: `switchboard login URL`";
            return Err(Failure::Usage(usage.into()));
        };
        let issuer = Issuer::discover(&url).await?;
        if issuer.is_in_the_clear() {
            out::warning("this server has no TLS, so anyone on the network can read the login.");
        }
        file.require_writable()?;
        let login = if self.device {
            self.by_code(&issuer).await?
        } else {
            self.by_link(&issuer).await?
        };

        if let Some(earlier) = file.replace(&login)?
            && let Err(error) = earlier.revoke().await
        {
            out::warn(&format!(
                "The earlier login was replaced but not revoked: {error}"
            ));
        }
        let path = file.path.to_string_lossy();
        if global.json {
            out::json(&json!({"base_url": login.base_url, "credentials": path}));
        } else {
            say!("Logged in to {}. The login is in {path}.", login.base_url);
        }
        if variable(OPERATOR_TOKEN_VARIABLE).is_some() {
            out::warn(&format!(
                "{OPERATOR_TOKEN_VARIABLE} is set, and commands will use that instead."
            ));
        }
        Ok(())
    }

    async fn by_link(&self, issuer: &Issuer) -> Outcome<StoredLogin> {
        let flow = BrowserFlow::start(issuer).await?;
        out::warn(&format!(
            "Approve the login in a browser on this machine (with none, use --device):\n{}",
            flow.url
        ));
        if !self.no_browser {
            browser::open(flow.url.as_str());
        }
        Ok(flow.finish().await?)
    }

    async fn by_code(&self, issuer: &Issuer) -> Outcome<StoredLogin> {
        let flow = DeviceFlow::start(issuer).await?;
        out::warn(&format!(
            "In a browser on any machine, open {} and enter the code {}",
            out::line(flow.page()),
            out::line(flow.user_code())
        ));
        let finishing = flow.finish(|error, interval| {
            out::warn(&format!("Trying again in {interval}: {error}"));
        });
        Ok(finishing.await?)
    }
}

#[derive(clap::Args)]
pub struct Logout {
    /// Delete it even if its server cannot revoke it
    #[arg(long)]
    force: bool,
}

impl Logout {
    async fn run(self, global: Global) -> Outcome {
        let file = LoginFile::find()?;
        let outcome = file.revoke_and_delete().await;
        let revoked = matches!(outcome, Ok(Some(_)));
        let summary = match outcome {
            Ok(Some(server)) => format!("Logged out of {server}."),
            Ok(None) => "There is no stored login.".into(),
            Err(_) if self.force => {
                file.delete()?;
                "Deleted the login without revoking it. `switchboard token revoke` can end it."
                    .into()
            }
            Err(error) => {
                let hint = "The login is kept; --force deletes it unrevoked.";
                return Err(login::add_hint(error, hint).into());
            }
        };
        if global.json {
            out::json(&json!({"revoked": revoked}));
        } else {
            say!("{summary}");
        }
        Ok(())
    }
}
