//! The people who share the fleet, and their roles.

use askama::Template;
use strum::VariantArray;

use super::{
    confirm::Question,
    done::Done,
    visit::{Page, Visit},
};
use crate::{
    access::Role,
    accounts::members::{AddMember, AddedMember, Members, MembersLeftover, RemoveMember},
    api::routes,
    base::json::Nothing,
};

const PATH: &str = "/members";

#[derive(Template)]
#[template(path = "members.html")]
struct MemberList<'a> {
    visit: &'a Visit,
    listed: Members,
    roles: &'static [Role],
    /// What the member who has just been demoted or removed made.
    stays_live: Vec<MembersLeftover>,
}

impl MemberList<'_> {
    /// What a field of the form for a new member holds. A member's row has fields of the same names.
    fn typed_for_new(&self, name: &str, default: &str) -> String {
        if self.visit.field("if_role").is_some() {
            return default.into();
        }
        self.visit.typed(name, default)
    }
}

pub async fn list(visit: Visit) -> Page {
    render(visit, Vec::new()).await
}

async fn render(visit: Visit, stays_live: Vec<MembersLeftover>) -> Page {
    let listed = visit.call(routes::LIST_MEMBERS, Nothing {}).await?;
    let page = MemberList {
        visit: &visit,
        listed,
        roles: Role::VARIANTS,
        stays_live,
    };
    if page.stays_live.is_empty() {
        visit.render(&page)
    } else {
        visit.show_once(&page)
    }
}

pub async fn add(visit: Visit) -> Page {
    visit.require(routes::ADD_MEMBER)?;
    let member = AddMember {
        email: visit.fields.one("email").into(),
        role: visit.fields.one("role").parse()?,
        if_role: visit.word("if_role")?,
    };
    let outcome = visit.call(routes::ADD_MEMBER, member).await;
    match outcome {
        Ok(added) => conclude(visit, describe_role(&added), added.stays_live).await,
        Err(error) => list(visit.with_error(error)).await,
    }
}

fn describe_role(added: &AddedMember) -> Done {
    let email = &added.member.email;
    let role = added.member.role;
    match added.role_before {
        None => Done::new(format!("Added {email}, as {role}.")),
        Some(before) if before == role => {
            Done::warning(format!("The role of {email} was {role} already."))
        }
        Some(before) => Done::new(format!(
            "Changed the role of {email} from {before} to {role}."
        )),
    }
}

pub async fn remove(visit: Visit) -> Page {
    visit.require(routes::REMOVE_MEMBER)?;
    let email = visit.fields.one("email").to_owned();
    if !visit.is_confirmed() {
        return visit.ask(Question {
            heading: format!("Remove {email}?"),
            lead: "Their sessions, logins and tokens end at once. The endpoints that they made go \
                   on working.",
            button: "Remove the member",
            destructive: true,
            cancel: Some(PATH.into()),
            ..Question::default()
        });
    }
    let outcome = visit
        .call(routes::REMOVE_MEMBER, RemoveMember { email })
        .await;
    match outcome {
        Ok(removed) => {
            let done = Done::new(format!("Removed {}.", removed.member.email));
            conclude(visit, done, removed.stays_live).await
        }
        Err(error) => list(visit.with_error(error)).await,
    }
}

/// A redirect would lose the list of what stays live, so that is shown in the answer to the form.
async fn conclude(visit: Visit, done: Done, stays_live: Vec<MembersLeftover>) -> Page {
    if stays_live.is_empty() {
        return visit.redirect(done, PATH);
    }
    render(visit, stays_live).await
}
