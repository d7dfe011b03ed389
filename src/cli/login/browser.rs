//! Showing a link in the user's browser.

use std::process::{Command, Stdio};

use crate::client::variable;

const SYSTEM_OPENER: &str = if cfg!(target_os = "macos") {
    "open"
} else {
    "xdg-open"
};

/// Starts `$BROWSER`, or else the system's opener. Callers print the link as well, so a browser that
/// does not start is no failure.
pub fn open(url: &str) {
    // The server chose the URL, and an opener runs whatever program another scheme names.
    if !url.starts_with("https://") && !url.starts_with("http://") {
        return;
    }
    let chosen = variable("BROWSER").and_then(|line| shlex::split(&line));
    let words = chosen.unwrap_or_else(|| vec![SYSTEM_OPENER.into()]);
    let Some((program, arguments)) = words.split_first() else {
        return;
    };
    let _ = Command::new(program)
        .args(arguments)
        .arg(url)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn();
}
