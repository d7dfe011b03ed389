//! `member add`, `member list` and `member remove`.

use std::io::IsTerminal;

use super::{
    Global, Outcome,
    api::Api,
    out::{self, Consent, say},
};
use crate::{
    access::Role,
    accounts::members::{AddMember, AddedMember, Members, MembersLeftover, RemoveMember},
    api::routes,
    base::json::Nothing,
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Let someone sign in to this fleet, or change their role
    Add {
        /// The verified email that they sign in with
        email: String,
        /// viewer, maintainer or admin
        #[arg(long)]
        role: Role,
    },
    /// List members
    List,
    /// End someone's sessions, logins and tokens, and list what else they made
    Remove {
        email: String,
        #[command(flatten)]
        consent: Consent,
    },
}

impl Command {
    pub async fn run(self, global: Global) -> Outcome {
        let api = Api::connect(global).await?;
        match self {
            Self::Add { email, role } => {
                let added = api
                    .send(
                        routes::ADD_MEMBER,
                        &AddMember {
                            email,
                            role,
                            if_role: None,
                        },
                    )
                    .await?;
                added.show(print_added)
            }
            Self::List => api
                .send(routes::LIST_MEMBERS, &Nothing {})
                .await?
                .show(print_list),
            Self::Remove { email, consent } => remove(&api, email, consent).await,
        }
    }
}

fn print_added(added: &AddedMember) {
    let email = &added.member.email;
    let role = added.member.role;
    match added.role_before {
        None => say!("Added {email} as {role}. They can {}.", role.summary()),
        Some(before) if before == role => say!("{email} is {role} already."),
        Some(before) => say!("Changed {email} from {before} to {role}."),
    }
    print_leftovers(&added.stays_live);
    if let Some(warning) = &added.warning {
        out::warning(warning);
    }
}

fn print_list(listed: &Members) {
    let mut rows = Vec::new();
    if let Some(owner) = &listed.owner {
        rows.push([
            out::line(owner),
            "admin (owner)".into(),
            String::new(),
            String::new(),
        ]);
    }
    for member in &listed.members {
        rows.push([
            out::line(&member.email),
            member.role.to_string(),
            out::when(member.added_at),
            out::line(&member.added_by),
        ]);
    }
    out::table(
        ["EMAIL", "ROLE", "ADDED", "BY"],
        rows,
        "No members. Add one with `switchboard member add EMAIL --role ROLE`.",
    );
}

async fn remove(api: &Api, email: String, consent: Consent) -> Outcome {
    // A script that locks someone out is not stopped for want of -y, as with `token revoke`.
    if std::io::stdin().is_terminal() {
        let email = out::line(&email);
        consent.ask(&format!(
            "Remove {email}? Their sessions, logins and tokens end."
        ))?;
    }
    let removed = api
        .send(routes::REMOVE_MEMBER, &RemoveMember { email })
        .await?;
    removed.show(|removed| {
        say!(
            "Removed {}. Their sessions, logins and tokens have ended.",
            removed.member.email
        );
        print_leftovers(&removed.stays_live);
        if removed.member.role == Role::Admin {
            say!("\nAs an admin they could also read every ingest URL and hook URL.");
        }
    })
}

fn print_leftovers(leftovers: &[MembersLeftover]) {
    if !leftovers.is_empty() {
        say!("\nThey made these, which stay live:");
    }
    for leftover in leftovers {
        say!("  - {}", out::line(&leftover.text));
        say!("      {}", leftover.fix);
    }
}
