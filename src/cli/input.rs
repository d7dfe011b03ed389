//! The files that people hand to the CLI.

use std::{io::Read, path::Path};

use super::Outcome;
use crate::base::files;

const LARGEST_FILE: u64 = 2 << 20;

/// A file's text; standard input's for `-`.
pub fn read_text(path: &Path) -> Outcome<String> {
    let mut bytes = Vec::new();
    match path.as_os_str() == "-" {
        true => std::io::stdin()
            .take(LARGEST_FILE + 1)
            .read_to_end(&mut bytes),
        false => std::fs::File::open(path)
            .and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes)),
    }
    .map_err(|e| files::failure("read", path, e))?;
    match encoding_rs::UTF_8.decode(&bytes) {
        _ if bytes.len() as u64 > LARGEST_FILE => {
            Err(files::failure("use", path, "it is over 2 MiB, and a request may be 1 MiB").into())
        }
        (text, _, false) => Ok(text.into_owned()),
        (_, _, true) => {
            Err(files::failure("read", path, "it is not UTF-8; save it as UTF-8").into())
        }
    }
}
