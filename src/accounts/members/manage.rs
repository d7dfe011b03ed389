//! Adding, listing and removing members.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use serde_with::skip_serializing_none;

use super::leftovers::{self, MembersLeftover};
use crate::{
    access::{OwnerAuthority, OwnerMutation, OwnerPermit, Role, store::credentials},
    accounts::{
        allow_list::parse_email,
        store::{
            fleets,
            members::{self, Member},
        },
    },
    audit::Entry,
    base::{Error, Fix, OwnerId, Result, json::Nothing},
    db::{Lock, Reader, Tx},
    node::Node,
};

#[skip_serializing_none]
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Members {
    /// The email of the fleet's owner, who is always an admin.
    pub owner: Option<String>,
    pub members: Vec<Member>,
    /// Says that no member can sign in, if the server has no issuer.
    pub warning: Option<String>,
}

pub async fn list(node: Node, permit: OwnerPermit, _: Nothing) -> Result<Members> {
    let list = async move |reader: &Reader| {
        Ok(Members {
            owner: fleets::load(reader, permit.owner()).await?.email,
            members: members::of_owner(reader, permit.owner()).await?,
            warning: issuer_warning(node),
        })
    };
    node.db.read(list).await
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct AddMember {
    /// The verified email that they sign in with
    pub email: String,
    /// For someone who is a member already, their new role
    pub role: Role,
    /// Refuse unless they are still a member with this role
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub if_role: Option<Role>,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct AddedMember {
    #[serde(flatten)]
    pub member: Member,
    /// Their role until now, if they were a member already.
    pub role_before: Option<Role>,
    /// After a demotion: what they made, and could still use.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stays_live: Vec<MembersLeftover>,
    pub warning: Option<String>,
}

pub async fn add(node: Node, permit: OwnerPermit, mut args: AddMember) -> Result<AddedMember> {
    args.email = parse_email(&args.email).map_err(|error| error.in_field("email"))?;
    permit.run(node, args).await
}

impl AddMember {
    /// Without this, changing a role from an old list would let a removed member back in.
    fn require_role_seen(&self, member: Option<&Member>) -> Result<()> {
        let Some(seen) = self.if_role else {
            return Ok(());
        };
        let change = match member {
            Some(member) if member.role == seen => return Ok(()),
            Some(member) => format!("made {}", member.role),
            None => "removed".into(),
        };
        let email = &self.email;
        Err(Error::conflict(format!(
            "{email} has been {change} since you looked; look again, then repeat your change"
        )))
    }
}

impl OwnerMutation for AddMember {
    type Output = AddedMember;

    const LOCK: Lock = Lock::Exclusive;

    async fn apply(self, node: Node, tx: &Tx, authority: &OwnerAuthority) -> Result<AddedMember> {
        let owner = authority.owner();
        require_not_the_owner(tx, owner, &self.email).await?;
        let before = members::find(tx, owner, &self.email).await?;
        self.require_role_seen(before.as_ref())?;
        let member = members::save(tx, authority, &self.email, self.role).await?;

        let entry = match &before {
            None => Some(Entry::by(authority, "add_member")),
            Some(before) if before.role == member.role => None,
            Some(before) => Some(Entry::by(authority, "change_role").before(&summary(before))),
        };
        if let Some(entry) = entry {
            entry.after(&summary(&member)).record(tx).await?;
        }

        let role_before = before.map(|before| before.role);
        let mut stays_live = Vec::new();
        if role_before.is_some_and(|before| before > member.role) {
            stays_live = leftovers::of(tx, owner, &member.email).await?;
        }
        Ok(AddedMember {
            member,
            role_before,
            stays_live,
            warning: issuer_warning(node),
        })
    }
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct RemoveMember {
    pub email: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct RemovedMember {
    #[serde(flatten)]
    pub member: Member,
    /// What they made, and could still use.
    pub stays_live: Vec<MembersLeftover>,
}

pub async fn remove(node: Node, permit: OwnerPermit, args: RemoveMember) -> Result<RemovedMember> {
    let email = parse_email(&args.email).map_err(|error| error.in_field("email"))?;
    permit.run(node, RemoveMember { email }).await
}

impl OwnerMutation for RemoveMember {
    type Output = RemovedMember;

    const LOCK: Lock = Lock::Exclusive;

    async fn apply(self, _: Node, tx: &Tx, authority: &OwnerAuthority) -> Result<RemovedMember> {
        let owner = authority.owner();
        let email = &self.email;
        require_not_the_owner(tx, owner, email).await?;
        let Some(member) = members::find(tx, owner, email).await? else {
            let fix = Fix::new("list the members")
                .command("member list")
                .page("/members");
            return Err(Error::not_found(format!("{email} is not a member")).with_fix(fix));
        };
        members::delete(tx, owner, email).await?;
        // These are refused already. Deleting them keeps them from working if the person comes back.
        credentials::revoke_members_own(tx, owner, email).await?;
        Entry::by(authority, "remove_member")
            .before(&summary(&member))
            .record(tx)
            .await?;
        let stays_live = leftovers::of(tx, owner, email).await?;
        Ok(RemovedMember { member, stays_live })
    }
}

async fn require_not_the_owner(reader: &Reader, owner: &OwnerId, email: &str) -> Result<()> {
    if fleets::load(reader, owner).await?.email.as_deref() != Some(email) {
        return Ok(());
    }
    Err(Error::conflict(format!(
        "{email} owns this fleet, and so cannot be removed or given another role"
    )))
}

/// A member as history records them.
fn summary(member: &Member) -> Value {
    json!({"email": member.email, "role": member.role})
}

fn issuer_warning(node: Node) -> Option<String> {
    if node.settings.oidc_issuer.is_some() {
        return None;
    }
    Some("Members cannot sign in until the server has SWITCHBOARD_OIDC_ISSUER set.".into())
}
