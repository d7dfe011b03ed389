//! Who may sign in.

use crate::{
    base::{
        Error, Result,
        text::{entries, quoted},
    },
    node::Settings,
};

pub struct AllowList {
    entries: Vec<String>,
    pub owner_email: Option<String>,
}

impl AllowList {
    pub fn of(settings: &Settings) -> Result<Self> {
        let list = Self::parse(&settings.allowed_users, settings.owner_email.as_deref())?;
        if settings.oidc_issuer.is_some() && list.entries.is_empty() {
            return Err(
                Error::invalid("it names nobody; write emails, @domains or *")
                    .in_field("SWITCHBOARD_ALLOWED_USERS"),
            );
        }
        Ok(list)
    }

    fn parse(users: &[String], owner_email: Option<&str>) -> Result<Self> {
        let entries: Vec<_> = entries(users).map(str::to_ascii_lowercase).collect();
        if let Some(bad) = entries
            .iter()
            .find(|entry| *entry != "*" && !is_email_or_domain(entry))
        {
            let message = format!(
                "{} is not an email, an @domain or *; separate them with commas",
                quoted(bad)
            );
            return Err(Error::invalid(message).in_field("SWITCHBOARD_ALLOWED_USERS"));
        }
        let owner_email = owner_email
            .map(|email| email.trim().to_ascii_lowercase())
            .filter(|email| !email.is_empty());
        if let Some(bad) = owner_email
            .as_ref()
            .filter(|email| email.starts_with('@') || !is_email_or_domain(email))
        {
            return Err(Error::invalid(format!("{} is not one email", quoted(bad)))
                .in_field("SWITCHBOARD_OWNER_EMAIL"));
        }
        Ok(Self {
            entries,
            owner_email,
        })
    }

    /// `email` is verified, and in lower case.
    pub fn admits(&self, email: Option<&str>) -> bool {
        let domain = email.and_then(|email| email.rfind('@').map(|at| &email[at..]));
        self.is_owner(email)
            || self
                .entries
                .iter()
                .any(|entry| [Some("*"), email, domain].contains(&Some(entry.as_str())))
    }

    pub fn is_owner(&self, email: Option<&str>) -> bool {
        email.is_some() && email == self.owner_email.as_deref()
    }
}

fn is_email_or_domain(entry: &str) -> bool {
    entry
        .split_once('@')
        .is_some_and(|(_, domain)| !domain.is_empty() && !domain.contains('@'))
        && !entry.contains(|c: char| c.is_whitespace() || "*,;<>\"".contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list(users: &str) -> Result<AllowList> {
        AllowList::parse(&[users.into()], Some(" Boss@Elsewhere.example"))
    }

    #[test]
    fn a_domain_admits_only_that_domain() {
        let list = list(" Ada@One.example, @Two.example ,").unwrap();
        for email in [
            "ada@one.example",
            "anyone@two.example",
            "boss@elsewhere.example",
        ] {
            assert!(list.admits(Some(email)), "{email}");
        }
        for email in [
            "bob@one.example",
            "x@sub.two.example",
            "x@nottwo.example",
            "x@two.example@evil.example",
            "",
        ] {
            assert!(!list.admits(Some(email)), "{email}");
        }
        assert!(!list.admits(None));
    }

    #[test]
    fn an_entry_that_could_match_nobody_is_refused() {
        for users in [
            "example.com",
            "*@example.com",
            "a@x.example b@x.example",
            "a@",
            "<a@x.example>",
        ] {
            assert!(list(users).is_err(), "{users}");
        }
        assert!(list("*").unwrap().admits(None));
    }
}
