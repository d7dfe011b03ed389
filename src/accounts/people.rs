//! Deciding whether someone whom the issuer vouches for may sign in, and as which owner.

use super::{
    allow_list::AllowList,
    sessions::{self, Origin},
    store::people::{self, Identity, Person},
    suspension::{self, Standing},
};
use crate::{
    access::{local_owner, store::owners},
    base::{Error, OwnerId, Result, Secret, text::quoted},
    db::Tx,
    node::Node,
};

/// Starts a session for someone whom the allow list admits, and returns its cookie.
pub async fn sign_in(node: Node, identity: Identity) -> Result<Secret> {
    let list = AllowList::of(&node.settings)?;
    let refusal = not_admitted(&identity);
    // A refusal is not the job's error, because a suspension that comes with it must commit.
    let sign_in = async move |tx: &Tx| {
        people::lock(tx);
        let Some(owner) = admit(tx, &list, &identity).await? else {
            return Ok(None);
        };
        let name = identity.email.unwrap_or(identity.subject);
        let cookie = sessions::begin(tx, &owner, Origin::Issuer { name }).await?;
        Ok(Some(cookie))
    };
    let cookie = node.db.write_without_authority(sign_in).await?;
    cookie.ok_or(refusal)
}

/// Returns the owner that this person is, and makes one for a newcomer. `None` refuses them.
async fn admit(tx: &Tx, list: &AllowList, identity: &Identity) -> Result<Option<OwnerId>> {
    let email = identity.email.as_deref();
    let mut person = people::find(tx, identity).await?;
    if let Some(person) = &mut person
        && person.email != identity.email
    {
        change_email(tx, list, person, identity).await?;
    }

    // A node that started later than this one may have suspended someone whom our list admits.
    let is_suspended = person.as_ref().is_some_and(|person| person.suspended);
    if is_suspended || !list.admits(email) {
        return Ok(None);
    }
    if list.is_owner(email) {
        return Ok(Some(local_owner()));
    }
    if let Some(person) = person {
        return Ok(Some(person.owner_id));
    }
    let owner = OwnerId::mint();
    owners::insert(tx, &owner).await?;
    people::insert(tx, identity, &owner).await?;
    Ok(Some(owner))
}

/// Stores a person's new email, and suspends or reinstates them by it.
async fn change_email(
    tx: &Tx,
    list: &AllowList,
    person: &mut Person,
    identity: &Identity,
) -> Result<()> {
    person.email = identity.email.clone();
    let standing = Standing::by(list, person);
    if standing != Standing::of(person) {
        suspension::lock_owners(tx, vec![person.owner_id.clone()]).await?;
        suspension::set_standing(tx, person, standing).await?;
    }
    people::save_email(tx, person).await
}

fn not_admitted(identity: &Identity) -> Error {
    match &identity.email {
        Some(email) => Error::forbidden(format!(
            "{} may not sign in; the operator can add it to SWITCHBOARD_ALLOWED_USERS",
            quoted(email)
        )),
        None => Error::forbidden(
            "the issuer gave no verified email for you; verify it there, then sign in again",
        ),
    }
}
