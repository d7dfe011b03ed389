//! People who sign in with OpenID Connect: which owner each is, and whether that owner is suspended.

use serde_json::json;

use super::{address, allow_list::AllowList, oidc, sessions};
use crate::{
    access::{
        Endpoint,
        credential::{self, Kind},
        local_owner,
    },
    audit::Entry,
    base::{Error, OwnerId, Result, Secret, text::quoted},
    db::{Lock, Signal, Tx, record, sql},
    node::Node,
};

/// What the issuer says of someone.
pub(super) struct Identity {
    pub issuer: String,
    pub subject: String,
    /// Only if it is verified.
    pub email: Option<String>,
}

record! {
    struct Person in "people" {
        issuer: String,
        owner_id: OwnerId,
        email: Option<String>,
        suspended: bool = "(SELECT suspended FROM owners WHERE owners.id = people.owner_id)",
    }
}

/// Applies the sign-in settings to the owners, before the server takes a request.
pub async fn start(node: Node) -> Result<()> {
    let (list, issuer) = (
        AllowList::of(&node.settings)?,
        oidc::issuer(&node.settings)?,
    );
    if issuer.is_some() {
        address::require_root(node)?;
    }
    let apply = async move |tx: &Tx| {
        tx.lock("people", Lock::Exclusive);
        for person in tx
            .all::<Person>(sql!("SELECT {} FROM people", Person::COLUMNS), &[])
            .await?
        {
            let known = issuer
                .as_ref()
                .is_some_and(|issuer| **issuer == person.issuer);
            person
                .set_suspended(tx, !(known && list.admits(person.email.as_deref())))
                .await?;
        }
        // Whoever signed in under an earlier owner email is the local owner no longer.
        let former = "DELETE FROM credentials WHERE owner_id = $1 AND kind = $2 AND name <> $3";
        let owner_email = issuer.and(list.owner_email).unwrap_or_default();
        tx.execute(former, &[&local_owner(), &Kind::Browser, &owner_email])
            .await
            .map(drop)
    };
    node.db.legacy_write(apply).await
}

impl Person {
    async fn set_suspended(&self, tx: &Tx, suspended: bool) -> Result<()> {
        if self.suspended == suspended {
            return Ok(());
        }
        tx.execute(
            "UPDATE owners SET suspended = $2 WHERE id = $1",
            &[&self.owner_id, &suspended],
        )
        .await?;
        for endpoint in Endpoint::all(tx, &self.owner_id).await? {
            tx.wake(Signal::Access(endpoint.id));
        }
        let owner = self.owner_id.clone();
        tx.after_commit(move || match suspended {
            true => tracing::warn!(%owner, "suspended an owner whom the sign-in settings no longer admit"),
            false => tracing::info!(%owner, "reinstated an owner"),
        });
        let action = if suspended { "suspend" } else { "reinstate" };
        Entry::of(&self.owner_id, None, "server".into(), action.into())
            .after(&json!({"email": self.email}))
            .record(tx)
            .await
    }
}

/// Gives a session's cookie to someone whom the list admits, and makes an owner for a newcomer.
pub(super) async fn sign_in(node: Node, identity: Identity) -> Result<Secret> {
    let (
        list,
        Identity {
            issuer,
            subject,
            email,
        },
    ) = (AllowList::of(&node.settings)?, identity);
    let email = email.map(|email| email.to_ascii_lowercase());
    let refusal = Error::forbidden(match &email {
        Some(email) => {
            format!(
                "{} may not sign in; the operator can add it to SWITCHBOARD_ALLOWED_USERS",
                quoted(email)
            )
        }
        None => {
            "the issuer gave no verified email for you; verify it there, then sign in again".into()
        }
    });
    // A refusal commits too: it may come with a suspension.
    let sign_in = async move |tx: &Tx| {
        tx.lock("people", Lock::Exclusive);
        let mut admitted = list.admits(email.as_deref());
        let find = sql!(
            "SELECT {} FROM people WHERE issuer = $1 AND subject = $2",
            Person::COLUMNS
        );
        let mut person: Option<Person> = tx.optional(find, &[&issuer, &subject]).await?;
        match &mut person {
            Some(person) if person.email != email => {
                tx.execute(
                    "UPDATE people SET email = $2 WHERE owner_id = $1",
                    &[&person.owner_id, &email],
                )
                .await?;
                person.email = email.clone();
                person.set_suspended(tx, !admitted).await?;
            }
            // A node that started later than this one may have a shorter list.
            Some(person) => admitted &= !person.suspended,
            None => {}
        }
        let owner = match person {
            _ if !admitted => return Ok(None),
            _ if list.is_owner(email.as_deref()) => local_owner(),
            Some(person) => person.owner_id,
            None => {
                let owner = OwnerId::mint();
                tx.execute("INSERT INTO owners (id) VALUES ($1)", &[&owner])
                    .await?;
                let insert =
                    "INSERT INTO people (issuer, subject, owner_id, email) VALUES ($1, $2, $3, $4)";
                tx.execute(insert, &[&issuer, &subject, &owner, &email])
                    .await?;
                owner
            }
        };
        let name = email.or(Some(subject));
        sessions::begin(
            tx,
            credential::New {
                name,
                ..credential::New::of(Kind::Browser, &owner, None)
            },
        )
        .await
        .map(Some)
    };
    node.db.legacy_write(sign_in).await?.ok_or(refusal)
}
