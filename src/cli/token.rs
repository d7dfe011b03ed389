//! `token create`, `token list` and `token revoke`.

use std::io::IsTerminal;

use reqwest::Method;

use super::{
    Global, Outcome,
    api::Api,
    out::{self, Consent, say},
    terms,
};
use crate::{
    accounts::tokens::{CreateToken, CreatedToken, TokenRow},
    base::{Span, json::Nothing},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a token that can do all that you can, and show it once
    Create {
        /// What it is for
        name: String,
        /// End it after this long [default: never]
        #[arg(long, value_name = "DURATION", value_parser = terms::span)]
        ttl: Option<Span>,
    },
    /// List operator tokens, local logins and OAuth logins
    List,
    /// End one at once
    Revoke {
        /// From `token list`
        id: String,
        #[command(flatten)]
        consent: Consent,
    },
}

impl Command {
    pub async fn run(self, global: Global) -> Outcome {
        let api = Api::connect(global).await?;
        match self {
            Self::Create { name, ttl } => {
                api.post(&["tokens"], &CreateToken { name, ttl }).await?.show(|CreatedToken { row, token }| {
                    say!("Made the operator token {} ({}). Expires: {}.", row.name, row.id, expiry(row));
                    say!("It is shown only now. It can vend and change every endpoint, so give it to no agent.\n");
                    say!("SWITCHBOARD_URL={}\nSWITCHBOARD_OPERATOR_TOKEN={}", api.login.base_url, token.expose());
                })
            }
            Self::List => api.get(&["tokens"], &Nothing {}).await?.show(|tokens: &Vec<TokenRow>| {
                let row = |token: &TokenRow| {
                    let TokenRow { id, name, kind, created_at, .. } = token;
                    [id.to_string(), out::line(name), kind.clone(), out::when(*created_at), expiry(token)]
                };
                let none = "No tokens. Make one with `switchboard token create NAME`.";
                out::table(["ID", "NAME", "KIND", "CREATED", "EXPIRES"], tokens.iter().map(row), none);
            }),
            Self::Revoke { id, consent } => {
                // A script that ends a leaked token is not stopped for want of -y: a new one is a command away.
                if std::io::stdin().is_terminal() {
                    consent.ask("Revoke this token? Whatever uses it stops working.")?;
                }
                api.call(Method::DELETE, &["tokens", &id], &Nothing {}).await?.show(|token: &TokenRow| {
                    say!("Revoked {} ({}).", out::line(&token.name), token.id);
                    if token.kind == "local" {
                        say!("Restart `switchboard serve` for a new local login.");
                    }
                })
            }
        }
    }
}

fn expiry(token: &TokenRow) -> String {
    token.expires_at.map_or("never".into(), out::when)
}
