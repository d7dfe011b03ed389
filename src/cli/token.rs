//! `token create`, `token list` and `token revoke`.

use std::io::IsTerminal;

use super::{
    Global, Outcome,
    api::Api,
    out::{self, Consent, say},
    terms,
};
use crate::{
    access::Role,
    accounts::tokens::{CreateToken, RevokeToken, TokenRow},
    api::routes,
    base::{Span, json::Nothing},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a token, and show it once
    Create {
        /// What it is for
        name: String,
        /// End it after this long [default: never]
        #[arg(long, value_name = "DURATION", value_parser = terms::typed_span)]
        ttl: Option<String>,
        /// viewer, maintainer or admin [default: admin]
        #[arg(long)]
        role: Option<Role>,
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
            Self::Create { name, ttl, role } => {
                terms::warn_of_bare_lifetime(ttl.as_deref());
                let ttl = ttl.as_deref().map(str::parse::<Span>).transpose()?;
                create(&api, CreateToken { name, ttl, role }).await
            }
            Self::List => list(&api).await,
            Self::Revoke { id, consent } => revoke(&api, id, consent).await,
        }
    }
}

async fn create(api: &Api, args: CreateToken) -> Outcome {
    let answer = api.send(routes::CREATE_TOKEN, &args).await?;
    answer.show(|created| {
        let row = &created.row;
        say!(
            "Made the operator token {} ({}). Expires: {}.",
            row.name,
            row.id,
            expiry(row)
        );
        say!(
            "It is shown only now. Give it to no agent: it can {}.\n",
            row.role.summary()
        );
        say!("SWITCHBOARD_URL={}", api.login.base_url);
        say!("SWITCHBOARD_OPERATOR_TOKEN={}", created.token.expose());
    })
}

async fn list(api: &Api) -> Outcome {
    let answer = api.send(routes::LIST_TOKENS, &Nothing {}).await?;
    answer.show(|tokens| {
        out::table(
            [
                "ID", "NAME", "KIND", "ROLE", "CREATED", "BY", "FROM", "LAST USE", "EXPIRES",
            ],
            tokens.iter().map(row),
            "No tokens. Make one with `switchboard token create NAME`.",
        );
    })
}

async fn revoke(api: &Api, id: String, consent: Consent) -> Outcome {
    // A script that ends a leaked token is not stopped for want of -y, since a token is easily
    // replaced.
    if std::io::stdin().is_terminal() {
        consent.ask("Revoke this token? Whatever uses it stops working.")?;
    }
    let args = RevokeToken { id: id.into() };
    let answer = api.send(routes::REVOKE_TOKEN, &args).await?;
    answer.show(|token| {
        say!("Revoked {} ({}).", out::line(&token.name), token.id);
        if token.kind == "local" {
            say!("Restart `switchboard serve` for a new local login.");
        }
    })
}

fn row(token: &TokenRow) -> [String; 9] {
    [
        token.id.to_string(),
        out::line(&token.name),
        token.kind.clone(),
        token.role.to_string(),
        out::when(token.created_at),
        out::or_blank(token.made_by.as_deref().map(out::line)),
        out::or_blank(token.approved_from.as_ref()),
        out::or_blank(token.last_used_at.map(out::when)),
        expiry(token),
    ]
}

fn expiry(token: &TokenRow) -> String {
    match token.expires_at {
        Some(at) => out::when(at),
        None => "never".into(),
    }
}
