//! The files that people hand to the CLI.

use std::{io::Read, path::Path};

use icu_properties::{CodePointSetData, props::DefaultIgnorableCodePoint};

use super::Outcome;
use crate::base::{Secret, files};

const LARGEST_FILE: u64 = 2 << 20;

/// A secret from a file, or from standard input for `-`, without the white space and the invisible
/// characters that editors and web pages leave around one.
pub fn read_secret(path: &Path) -> Outcome<Secret> {
    let text = read_text(path)?;
    let secret = text.trim_matches(|c: char| c.is_whitespace() || is_invisible(c));
    if let Some(invisible) = secret.chars().find(|c| is_invisible(*c)) {
        let cause = format!(
            "the secret has the invisible character U+{:04X} inside it; copy it again",
            u32::from(invisible)
        );
        return Err(files::failure("use", path, cause).into());
    }
    Ok(secret.to_owned().into())
}

fn is_invisible(character: char) -> bool {
    CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(character)
}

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
