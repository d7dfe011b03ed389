//! The env file that holds an endpoint's URL and key.

use std::{collections::HashMap, path::Path};

use super::{Outcome, input::read_text};
use crate::base::{Secret, files};

pub const URL: &str = "SWITCHBOARD_MCP_URL";
pub const TOKEN: &str = "SWITCHBOARD_ENDPOINT_TOKEN";

/// The settings that have a value. The file may also serve programs whose syntax is looser, so only a
/// line of ours has to parse.
pub fn read(path: &Path) -> Outcome<HashMap<String, String>> {
    let (text, mut settings) = (unix_lines(&read_text(path)?), HashMap::new());
    for setting in dotenvy::from_read_iter(text.as_bytes()) {
        match setting {
            Ok((name, value)) => drop(settings.insert(name, value.trim().to_owned())),
            // The parser's own message would quote the line, which may hold the key.
            Err(dotenvy::Error::LineParse(part, _)) => {
                let at = text.find(&part).unwrap_or_default();
                let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
                if text
                    .get(start..at + part.len())
                    .unwrap_or(&part)
                    .contains("SWITCHBOARD_")
                {
                    let line = text[..at].matches('\n').count() + 1;
                    let why =
                        format!("line {line} is not NAME=value; look for a stray space or quote");
                    return Err(files::failure("read", path, why).into());
                }
            }
            Err(e) => return Err(files::failure("read", path, e).into()),
        }
    }
    settings.retain(|_, value| !value.is_empty());
    Ok(settings)
}

fn unix_lines(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// `earlier` with the endpoint's two lines set, and its other lines kept.
pub fn with_endpoint(earlier: &str, mcp_url: &str, token: &Secret) -> String {
    let name = |line: &str| {
        line.split('=')
            .next()
            .and_then(|name| name.split_whitespace().last())
            .map(str::to_owned)
    };
    let earlier = unix_lines(earlier);
    let (ours, others): (Vec<_>, Vec<_>) = earlier
        .lines()
        .partition(|line| name(line).is_some_and(|name| name == URL || name == TOKEN));
    let export = if ours
        .iter()
        .any(|line| line.trim_start().starts_with("export "))
    {
        "export "
    } else {
        ""
    };
    let endpoint = format!(
        "{export}{URL}={mcp_url}\n{export}{TOKEN}={}\n",
        token.expose()
    );
    others
        .into_iter()
        .map(|line| format!("{line}\n"))
        .chain([endpoint])
        .collect()
}
