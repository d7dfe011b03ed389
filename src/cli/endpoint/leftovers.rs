//! Saying what stays live after a key has ended or a grant has been narrowed.
//!
//! This follows a change that has been made, so it never fails the command.

use super::difference;
use crate::{
    api::routes,
    cli::{
        api::Api,
        out::{self, say},
    },
    endpoints::{
        Edited,
        exposure::{Leftover, LeftoverKind, ShowExposure},
    },
};

const STAYS_LIVE: &str = "What stays live:";

pub fn print(heading: &str, leftovers: &[Leftover]) {
    if !leftovers.is_empty() {
        say!("\n{heading}");
    }
    for leftover in leftovers {
        say!("  - {}", out::line(&leftover.text));
        if let Some(fix) = &leftover.fix {
            say!("      {fix}");
        }
    }
}

pub async fn print_after_key_ended(api: &Api, slug: &str) {
    print(STAYS_LIVE, &fetch(api, slug, ShowExposure::default()).await);
}

/// Prints nothing unless the edit took verbs away.
pub async fn print_after_edit(api: &Api, edited: &Edited) {
    let before = difference::grant_before(edited);
    if (before - edited.endpoint.terms.verbs).is_empty() {
        return;
    }
    let request = ShowExposure {
        verbs: Some(before.to_string()),
        revoked: None,
    };
    let mut leftovers = fetch(api, &edited.endpoint.slug, request).await;
    // The endpoint goes on, so only its todos and what the wider grant could touch are of interest.
    leftovers.retain(|leftover| leftover.exposed || leftover.kind == LeftoverKind::Todos);
    print(STAYS_LIVE, &leftovers);
}

/// Returns none under `--json`, which prints the change's own answer alone.
async fn fetch(api: &Api, slug: &str, request: ShowExposure) -> Vec<Leftover> {
    if api.global.json {
        return Vec::new();
    }
    match api.send_for(routes::GET_EXPOSURE, slug, &request).await {
        Ok(exposure) => exposure.value.stays_live,
        Err(failure) => {
            out::warn(&format!(
                "To see what stays live, run `switchboard endpoint show {slug}`: {failure}"
            ));
            Vec::new()
        }
    }
}
