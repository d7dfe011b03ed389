//! Getting in: `open`, `login` and `logout`, and the OAuth clients that were let in.

mod clients;
mod flows;
mod issuer;
mod store;

use std::{
    path::PathBuf,
    process::{self, Stdio},
};

use issuer::Issuer;
use serde_json::json;
use store::{Store, Stored};

use super::{
    Failure, Global, Outcome,
    api::{Api, Login, variable},
    out::{self, say},
};
use crate::{
    accounts::{address, local::LocalLogin, sessions::LoginLink},
    base::{Code, json::Nothing},
    node,
};

const SOURCE: &str = "stored login";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Open the web pages in a browser, signed in
    Open {
        /// Print the link and start no browser
        #[arg(long)]
        print: bool,
    },
    /// Log the CLI in to a server, through a browser
    Login {
        /// The server [default: SWITCHBOARD_URL, else the last login's, else this machine's]
        url: Option<String>,
        /// Print the link, to open in a browser on this machine
        #[arg(long)]
        no_browser: bool,
        /// Print a code, to enter in a browser anywhere
        #[arg(long, conflicts_with = "no_browser")]
        device: bool,
    },
    /// Revoke the stored login and delete it
    Logout {
        /// Delete it even if its server cannot revoke it
        #[arg(long)]
        force: bool,
    },
    /// The OAuth clients that were approved for an endpoint
    #[command(subcommand)]
    Client(clients::Command),
}

impl Command {
    pub async fn run(self, global: Global) -> Outcome {
        match self {
            Self::Open { print } => open(print, global).await,
            Self::Login {
                url,
                no_browser,
                device,
            } => login(url, no_browser, device, global).await,
            Self::Logout { force } => logout(force, global).await,
            Self::Client(command) => command.run(global).await,
        }
    }
}

async fn open(print: bool, global: Global) -> Outcome {
    Api::connect(global)
        .await?
        .post(&["login-links"], &Nothing {})
        .await?
        .show(|link: &LoginLink| {
            if !print {
                start_browser(link.url.expose());
                out::warn("If no browser opens, use this link. It works once, within 5 minutes:");
            }
            say!("{}", out::line(link.url.expose()));
        })
}

/// The link is printed as well, so a browser that does not start is no failure.
fn start_browser(url: &str) {
    let usual = if cfg!(target_os = "macos") {
        "open"
    } else {
        "xdg-open"
    };
    let words = variable("BROWSER")
        .and_then(|line| shlex::split(&line))
        .unwrap_or_else(|| vec![usual.into()]);
    // The server chose the URL, and an opener runs whatever another scheme names.
    if let [program, arguments @ ..] = &words[..]
        && (url.starts_with("https://") || url.starts_with("http://"))
    {
        let mut browser = process::Command::new(program);
        let _ = browser
            .args(arguments)
            .arg(url)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn();
    }
}

async fn login(url: Option<String>, no_browser: bool, device: bool, global: Global) -> Outcome {
    let store = Store::find()?;
    let last = || Some(store.read().ok()??.base_url);
    let local = || {
        let data_dir = node::data_dir(
            variable("SWITCHBOARD_DATA_DIR")
                .map(PathBuf::from)
                .as_deref(),
        )
        .ok()?;
        Some(LocalLogin::read(&data_dir)?.base_url)
    };
    let url = url
        .or_else(|| variable("SWITCHBOARD_URL"))
        .or_else(last)
        .or_else(local);
    let issuer = Issuer::discover(
        &url.ok_or_else(|| Failure::Usage("name the server: `switchboard login URL`".into()))?,
    )
    .await?;
    // Not held while the person decides, since Ctrl-C would leave the draft behind.
    drop(store.prepare()?);
    let fresh = if device {
        flows::device(&issuer).await?
    } else {
        flows::browser(&issuer, !no_browser).await?
    };
    let earlier = {
        let _lock = store.lock()?;
        let earlier = store.read().ok().flatten();
        fresh.save(store.prepare()?)?;
        earlier
    };
    if let Some(earlier) = earlier
        && let Err(failure) = earlier.revoke().await
    {
        out::warn(&format!(
            "The earlier login was replaced but not revoked: {failure}"
        ));
    }
    match global.json {
        true => out::json(
            &json!({"base_url": fresh.base_url, "credentials": store.path.to_string_lossy()}),
        ),
        false => say!(
            "Logged in to {}. The login is in {}.",
            fresh.base_url,
            store.path.display()
        ),
    }
    if variable("SWITCHBOARD_OPERATOR_TOKEN").is_some() {
        out::warn("SWITCHBOARD_OPERATOR_TOKEN is set, and commands will use that instead.");
    }
    Ok(())
}

async fn logout(force: bool, global: Global) -> Outcome {
    let store = Store::find()?;
    let _lock = store.path.exists().then(|| store.lock()).transpose()?;
    let revoke = async {
        let Some(stored) = store.read()? else {
            return Ok(None);
        };
        stored.revoke().await.map(|()| Some(stored.base_url))
    };
    let outcome: Outcome<_> = revoke.await;
    let said = match &outcome {
        Ok(Some(url)) => format!("Logged out of {url}."),
        Ok(None) => "There is no stored login.".into(),
        Err(_) if force => {
            "Deleted the login without revoking it. `switchboard token revoke` can end it.".into()
        }
        Err(_) => {
            return outcome
                .map(drop)
                .map_err(|e| hint(e, "The login is kept; --force deletes it unrevoked."));
        }
    };
    store.remove()?;
    match global.json {
        true => out::json(&json!({"revoked": matches!(outcome, Ok(Some(_)))})),
        false => say!("{said}"),
    }
    Ok(())
}

/// The login that `switchboard login` stored, refreshed if it is due. One for another server than
/// `SWITCHBOARD_URL` is left alone.
pub async fn stored() -> Outcome<Option<Login>> {
    let Ok(store) = Store::find() else {
        return Ok(None);
    };
    let wanted = variable("SWITCHBOARD_URL");
    let fits = |stored: &Stored| {
        wanted
            .as_ref()
            .is_none_or(|wanted| address::same(wanted, &stored.base_url))
    };
    let current = store.current(fits).await.map_err(way_out)?;
    let source = format!("{SOURCE} ({})", store.path.display());
    Ok(current.map(|stored| Login {
        base_url: stored.base_url,
        token: stored.access_token,
        source,
    }))
}

/// A stored login comes before the local one, so when it fails the user is told how to get past it.
pub fn explain(login: &Login, failure: Failure) -> Failure {
    match &failure {
        _ if !login.source.starts_with(SOURCE) => failure,
        Failure::Refused(error) if error.code != Code::Unauthorized => failure,
        _ => way_out(failure),
    }
}

fn way_out(failure: Failure) -> Failure {
    hint(
        failure,
        "This used the login that `switchboard login` stored. Log in again, drop it with `switchboard logout --force`, or add --local to use this machine's server.",
    )
}

fn hint(failure: Failure, hint: &str) -> Failure {
    match failure {
        Failure::Unreachable(message) => Failure::Unreachable(format!("{message}\n{hint}")),
        Failure::Refused(error) => {
            Failure::Refused(error.code.because(format!("{}\n{hint}", error.message())))
        }
        other => other,
    }
}
