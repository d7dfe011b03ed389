//! Endpoints, operator tokens and OAuth logins that are about to end.

use super::{
    finding::{Finding, Kind},
    fleet::{Fleet, WEEK},
};
use crate::{
    access::{
        Role, credential,
        store::live_credentials::{self, OperatorAccess},
    },
    base::{Result, Span, Time},
    db::Reader,
    node::Node,
};

/// The time from a credential's making to its end.
struct Lifetime {
    start: Time,
    end: Time,
}

impl Lifetime {
    /// The warning comes in the last fifth of a lifetime, within bounds that leave time to act.
    fn warning_starts(&self) -> Time {
        let fifth = Span(self.end.since(self.start).0 / 5);
        self.end - fifth.clamp(Span::hours(12), WEEK)
    }

    /// A new lifetime of about the same length, and long enough to end the warning.
    fn renewal(&self) -> Span {
        let length = self.end.since(self.start);
        if length <= Span::days(1) {
            Span::days(1)
        } else if length <= WEEK {
            WEEK
        } else {
            Span::days(30)
        }
    }
}

pub(super) fn examine_endpoints(fleet: &Fleet) -> Vec<Finding> {
    let mut findings = Vec::new();
    for endpoint in fleet.examined_and_active() {
        let Some(end) = endpoint.terms.expires_at else {
            continue;
        };
        let lifetime = Lifetime {
            start: endpoint.created_at,
            end,
        };
        if fleet.now < lifetime.warning_starts() {
            continue;
        }
        let slug = &endpoint.slug;
        let summary = format!("The endpoint expires in {}", end.since(fleet.now).rounded());
        let finding = Finding::on(endpoint, Kind::ExpiringKey, summary)
            .page(format!("/endpoints/{slug}/edit"))
            .advise("Its key then stops working, and it takes no deliveries")
            .advise("Give it a new lifetime to keep it")
            .fixed_by(&format!(
                "endpoint edit {slug} --ttl {}",
                lifetime.renewal()
            ));
        findings.push(finding);
    }
    findings
}

pub(super) async fn examine_tokens(
    node: Node,
    reader: &Reader,
    fleet: &Fleet,
) -> Result<Vec<Finding>> {
    let tokens = live_credentials::of_operator(reader, &fleet.owner).await?;
    let mut findings = Vec::new();
    for token in &tokens {
        let Some(end) = token.expires_at else {
            continue;
        };
        let lifetime = Lifetime {
            start: token.created_at,
            end,
        };
        let is_replaced = tokens.iter().any(|other| replaces(other, token, &lifetime));
        if fleet.now < lifetime.warning_starts() || is_replaced {
            continue;
        }
        let time_left = end.since(fleet.now).rounded();
        findings.push(match token.kind {
            credential::Kind::Consent => expiring_login(node, token, time_left),
            _ => expiring_token(token, time_left, lifetime.renewal()),
        });
    }
    Ok(findings)
}

/// Whether `other` looks like the answer to the warning about `token`: it has the same name, was
/// made during the warning, and lasts longer.
fn replaces(other: &OperatorAccess, token: &OperatorAccess, lifetime: &Lifetime) -> bool {
    other.kind == token.kind
        && other.name == token.name
        && other.created_at >= lifetime.warning_starts()
        && other.expires_at.is_none_or(|end| end > lifetime.end)
}

/// The fix leaves the old token alone, since revoking it would stop its scripts at once.
fn expiring_token(token: &OperatorAccess, time_left: Span, renewal: Span) -> Finding {
    let OperatorAccess { id, name, .. } = token;
    let summary = format!("The operator token {name} ({id}) expires in {time_left}");
    let name = shlex::try_quote(name).unwrap_or_default();
    let mut flags = format!("--ttl {renewal}");
    if token.role != Role::Admin {
        flags += &format!(" --role {}", token.role);
    }
    Finding::new(Kind::ExpiringToken, summary)
        .page("/tokens".into())
        .advise("Make a new one of the same name, and give it to whatever uses this one")
        .advise_command("If nothing does, revoke it", &format!("token revoke {id}"))
        .fixed_by(&format!("token create {flags} -- {name}"))
}

/// A login's name is the client's own choice, so the finding does not repeat it.
fn expiring_login(node: Node, login: &OperatorAccess, time_left: Span) -> Finding {
    let id = &login.id;
    let summary = format!("The OAuth login {id} has lain unused, and expires in {time_left}");
    Finding::new(Kind::ExpiringToken, summary)
        .page("/tokens".into())
        .advise("Use it once to keep it, or sign in again on the machine that has it")
        .advise_command(
            "If nobody needs it, revoke it",
            &format!("token revoke {id}"),
        )
        .fixed_by(&format!("login {}", node.base_url()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_warning_comes_between_half_a_day_and_a_week_ahead_and_a_renewal_ends_it() {
        for (length, notice) in [
            (Span::hours(1), Span::hours(12)),
            (Span::days(10), Span::days(2)),
            (Span::days(365), WEEK),
        ] {
            let start = Time(0);
            let end = start + length;
            let lifetime = Lifetime { start, end };
            assert_eq!(lifetime.warning_starts(), end - notice);

            let renewed = Lifetime {
                start,
                end: end + lifetime.renewal(),
            };
            assert!(renewed.warning_starts() > end);
        }
    }
}
