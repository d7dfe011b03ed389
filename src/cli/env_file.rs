//! The files that people hand to the CLI, and the env file that holds a lane's URL and key.

use std::{collections::HashMap, io::Read, path::Path};

use super::{Failure, Outcome};
use crate::base::{Secret, files};

pub const URL: &str = "SWITCHBOARD_MCP_URL";
pub const TOKEN: &str = "SWITCHBOARD_ENDPOINT_TOKEN";
const LARGEST_FILE: u64 = 2 << 20;

/// A file's text; standard input's for `-`.
pub fn read_text(path: &Path) -> Outcome<String> {
    let mut bytes = Vec::new();
    match path.as_os_str() == "-" {
        true => std::io::stdin().take(LARGEST_FILE + 1).read_to_end(&mut bytes),
        false => std::fs::File::open(path).and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes)),
    }
    .map_err(|e| files::failure("read", path, e))?;
    match encoding_rs::UTF_8.decode(&bytes) {
        _ if bytes.len() as u64 > LARGEST_FILE => {
            Err(files::failure("use", path, "it is larger than a request may be (1 MiB)").into())
        }
        (text, _, false) => Ok(text.into_owned()),
        (_, _, true) => Err(files::failure("read", path, "it is not UTF-8; save it as UTF-8").into()),
    }
}

pub fn read(path: &Path) -> Outcome<HashMap<String, String>> {
    // The parser's own message would quote the line, which may hold the key.
    let unreadable = |_| Failure::from(files::failure("read", path, "a line is not NAME=value"));
    dotenvy::from_read_iter(read_text(path)?.as_bytes()).collect::<Result<_, _>>().map_err(unreadable)
}

/// `earlier` with the lane's two lines set, and its other lines kept.
pub fn with_lane(earlier: &str, mcp_url: &str, token: &Secret) -> String {
    let name = |line: &str| line.split('=').next().and_then(|name| name.split_whitespace().last()).map(str::to_owned);
    let others = earlier.lines().filter(|line| name(line).is_none_or(|name| name != URL && name != TOKEN));
    others.map(|line| format!("{line}\n")).chain([format!("{URL}={mcp_url}\n{TOKEN}={}\n", token.expose())]).collect()
}
