//! The files that people hand to the CLI.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use icu_properties::{CodePointSetData, props::DefaultIgnorableCodePoint};

use super::failure::Outcome;
use crate::base::{Secret, files};

const LARGEST_FILE: usize = 2 << 20;

/// The text of a file, or of standard input for `-`. A byte order mark may say that it is UTF-16.
pub fn read_text(path: &Path) -> Outcome<String> {
    let bytes = read_past_limit(path).map_err(|error| files::failure("read", path, error))?;
    if bytes.len() > LARGEST_FILE {
        let cause = "it is over 2 MiB, and a request may be 1 MiB";
        return Err(files::failure("use", path, cause).into());
    }
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed {
        return Err(files::failure("read", path, "it is not UTF-8; save it as UTF-8").into());
    }
    Ok(text.into_owned())
}

/// Reads at most one byte more than a file may have.
fn read_past_limit(path: &Path) -> io::Result<Vec<u8>> {
    let source: Box<dyn Read> = if path.as_os_str() == "-" {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path)?)
    };
    let mut bytes = Vec::new();
    source
        .take(LARGEST_FILE as u64 + 1)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// A secret from a file, or from standard input for `-`. An invisible character inside it is
/// refused, since nobody can tell whether the sender's copy has it too.
pub fn read_secret(path: &Path) -> Outcome<Secret> {
    let text = read_text(path)?;
    let secret = trim_invisible(&text);
    if let Some(invisible) = secret.chars().find(|c| is_invisible(*c)) {
        let cause = format!(
            "the secret has the invisible character U+{:04X} inside it; copy it again",
            u32::from(invisible)
        );
        return Err(files::failure("use", path, cause).into());
    }
    Ok(secret.to_owned().into())
}

/// Removes the white space and the invisible characters that editors and web pages leave around
/// what is copied from them.
pub fn trim_invisible(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || is_invisible(c))
}

fn is_invisible(character: char) -> bool {
    CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(character)
}
