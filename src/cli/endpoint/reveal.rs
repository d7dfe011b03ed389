//! Showing a new key, and warning of what it can do.

use std::path::Path;

use crate::{
    access::{Family, Grant, Terms},
    cli::out::{self, say},
    endpoints::Reveal,
};

/// Returns the key, or where it is if it has been saved.
pub fn key_or_place(reveal: &Reveal, env_file: Option<&Path>) -> String {
    match env_file {
        Some(path) => format!("in {}", path.display()),
        None => reveal.token.expose().into(),
    }
}

pub fn print_next_step(reveal: &Reveal, env_file: Option<&Path>) {
    match env_file {
        Some(path) => {
            let path = out::shell_word(&path.to_string_lossy());
            say!("\nTake a todo:\n\n    switchboard todo next --env-file {path}");
        }
        None => {
            let stanza = out::block(&out::pretty(&reveal.mcp_json));
            say!("\nThe key is shown only now. Paste this into the agent's .mcp.json:\n\n{stanza}");
        }
    }
}

/// Prints one warning for each risky family among the verbs that were granted. The server's own
/// warning continues the first of them, if there is one.
pub fn print_warnings(granted: Grant, terms: &Terms, from_server: Option<&str>) {
    let mut warnings: Vec<String> = granted
        .risky_families()
        .filter_map(Family::warning)
        .map(String::from)
        .collect();
    if let Some(from_server) = from_server {
        match warnings.first_mut() {
            Some(first) => *first += &format!(" {from_server}"),
            None => warnings.push(from_server.into()),
        }
    }
    // The server's words are for pages too, and so name no flag.
    if granted.has_any(Family::WebhookAdmin)
        && terms.has_unscoped_admin_verbs()
        && let Some(first) = warnings.first_mut()
    {
        *first += " The flag for an admin scope is --admin-scope.";
    }
    for warning in warnings {
        out::warning(warning);
    }
}
