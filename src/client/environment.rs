//! Environment variables, as every command reads them.

use std::path::PathBuf;

/// The value of a variable, trimmed. One that is blank counts as unset.
pub fn variable(name: &str) -> Option<String> {
    let value = std::env::var(name).ok()?;
    let value = value.trim();
    if value.is_empty() {
        return None;
    }
    Some(value.to_owned())
}

/// The value of a variable that holds a path.
pub fn path_variable(name: &str) -> Option<PathBuf> {
    let path = variable(name)?;
    Some(expand_home(path.into()))
}

/// Replaces a leading `~` by the home folder. A path that exists as it is written is left alone,
/// so that data which was once put in a folder named `~` is still found.
pub fn expand_home(path: PathBuf) -> PathBuf {
    if let Ok(rest) = path.strip_prefix("~")
        && let Some(home) = std::env::home_dir()
        && !path.exists()
    {
        return home.join(rest);
    }
    path
}
