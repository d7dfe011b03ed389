//! `endpoint show`, and what `revoke`, `rotate` and a narrowing `edit` say stays live.

use super::difference;
use crate::{
    access::{EndpointState, Grant},
    base::{Span, json::Nothing},
    cli::{
        Global, Outcome,
        api::{Answer, Api},
        out::{self, say},
    },
    endpoints::{
        Edited, EndpointRow,
        reach::{LooseEnd, LooseEndKind, Reach, ShowReach},
    },
};

#[derive(clap::Args)]
pub struct Flags {
    /// The endpoint's slug, id or name
    #[arg(value_name = "REF")]
    reference: String,
}

impl Flags {
    pub async fn run(self, global: Global) -> Outcome {
        let api = Api::connect(global).await?;
        let mut endpoint: Answer<EndpointRow> = api
            .get(&["endpoints", &self.reference], &Nothing {})
            .await?;
        let Answer {
            value: reach, json, ..
        } = fetch(&api, &endpoint.value.slug, None).await?;
        endpoint.json["reach"] = json;
        endpoint.show(|endpoint| {
            describe(endpoint, &reach);
            match endpoint.state {
                EndpointState::Active => exposure(&reach),
                ended => say!("\nIt is {ended}, so a thief with its key can do nothing."),
            }
            list("What outlasts its key:", &reach.stays_live);
        })
    }
}

fn describe(endpoint: &EndpointRow, reach: &Reach) {
    let terms = &endpoint.terms;
    let credentials = reach.credentials.iter().map(|live| {
        format!(
            "{} {}{}",
            live.kind,
            live.id,
            out::or_blank(
                live.expires_at
                    .map(|end| format!(" (ends {})", out::when(end)))
            )
        )
    });
    let sources = terms
        .source_types
        .iter()
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(", ");
    say!("{} is {}.\n", endpoint.slug, endpoint.state);
    out::facts([
        ("Agent", endpoint.agent_name.clone()),
        ("Id", endpoint.id.to_string()),
        ("Queues", terms.queues.join(", ")),
        (
            "Verbs",
            format!(
                "{}: {}",
                terms.verbs.headline(),
                terms.verbs.names().join(", ")
            ),
        ),
        ("Credentials", credentials.collect::<Vec<_>>().join(", ")),
        (
            "Lease",
            Span(endpoint.effective_lease_ttl_seconds).to_string(),
        ),
        (
            "Expires",
            terms.expires_at.map_or("never".into(), out::when),
        ),
        (
            "Last seen",
            endpoint.last_seen_at.map_or("never".into(), out::when),
        ),
        (
            "Own webhooks",
            out::or_blank(
                (terms.webhook_max > 0)
                    .then(|| format!("up to {} of {sources}", terms.webhook_max)),
            ),
        ),
        ("Hands off to", terms.handoff_to.join(", ")),
        ("Max in flight", out::or_blank(terms.max_in_flight)),
        (
            "Budget",
            out::or_blank(
                terms
                    .claim_budget
                    .map(|b| format!("{}/{}", b.claims, Span(b.window_seconds))),
            ),
        ),
        ("Payload view", out::or_blank(terms.payload_view)),
        ("Max attempts", out::or_blank(terms.max_attempts)),
        (
            "Stall after",
            out::or_blank(terms.stall_after_seconds.map(Span)),
        ),
    ]);
}

fn exposure(reach: &Reach) {
    say!("\nA thief with this key could:");
    for ability in &reach.can {
        say!(
            "  {} {}",
            if ability.beyond_lane { '!' } else { '-' },
            out::line(&ability.text)
        );
    }
    say!("\nThe thief could not:");
    reach.cannot.iter().for_each(|text| say!("  - {text}"));
    let endpoints = |slugs: &[String]| {
        if slugs.is_empty() {
            "none".into()
        } else {
            slugs.join(", ")
        }
    };
    say!(
        "\nOther endpoints that it could feed: {}",
        endpoints(&reach.feeds)
    );
    say!(
        "Other endpoints that it could read: {}",
        endpoints(&reach.reads)
    );
}

async fn fetch(api: &Api, slug: &str, verbs: Option<Grant>) -> Outcome<Answer<Reach>> {
    api.get(
        &["endpoints", slug, "reach"],
        &ShowReach {
            verbs: verbs.map(|verbs| verbs.to_string()),
        },
    )
    .await
}

pub fn list<'a>(heading: &str, loose_ends: impl IntoIterator<Item = &'a LooseEnd>) {
    for (n, loose_end) in loose_ends.into_iter().enumerate() {
        if n == 0 {
            say!("\n{heading}");
        }
        say!("  - {}", out::line(&loose_end.text));
        if let Some(fix) = &loose_end.fix {
            say!("      {fix}");
        }
    }
}

/// Follows a change that has been made, so it cannot fail the command. `verbs` is the grant before it.
pub async fn stays_live(api: &Api, slug: &str, verbs: Option<Grant>) {
    if api.global.json {
        return;
    }
    match fetch(api, slug, verbs).await {
        Ok(reach) => {
            // What a narrower grant leaves is of interest only where the wider one had a hand in it.
            let matters =
                |end: &&LooseEnd| verbs.is_none() || end.exposed || end.kind == LooseEndKind::Todos;
            list(
                "What stays live:",
                reach.value.stays_live.iter().filter(matters),
            );
        }
        Err(failure) => out::warn(&format!(
            "To see what stays live, run `switchboard endpoint show {slug}`: {failure}"
        )),
    }
}

pub async fn after_narrowing(api: &Api, edited: &Edited) {
    let before = edited
        .changes
        .iter()
        .find_map(|change| difference::grant(&change.field, &change.before));
    if before.is_some_and(|before| !(before - edited.endpoint.terms.verbs).is_empty()) {
        stays_live(api, &edited.endpoint.slug, before).await;
    }
}
