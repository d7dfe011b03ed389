//! The env file that holds an endpoint's URL and key.
//!
//! The file may also serve other programs, whose syntax is looser. So each line is judged alone: a
//! quote that another program's line leaves open cannot swallow the lines after it, and only a line
//! that sets one of our names has to parse.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use super::{
    failure::Outcome,
    input::{read_text, trim_invisible},
};
use crate::{
    base::{Secret, files},
    client::variables,
};

pub const URL: &str = variables::MCP_URL;
pub const TOKEN: &str = variables::ENDPOINT_TOKEN;
const OUR_NAMES: [&str; 4] = [URL, TOKEN, variables::URL, variables::API_KEY];

pub struct EnvFile {
    path: PathBuf,
    settings: HashMap<String, Setting>,
}

struct Setting {
    value: String,
    line_number: usize,
}

impl EnvFile {
    pub fn read(path: &Path) -> Outcome<Self> {
        Self::parse(path, &read_text(path)?)
    }

    pub fn parse(path: &Path, text: &str) -> Outcome<Self> {
        let mut sound_lines = String::new();
        let mut line_numbers = Vec::new();
        for (index, line) in with_unix_line_ends(text).lines().enumerate() {
            let line = format!("{}\n", trim_invisible(line));
            match dotenvy::from_read_iter(line.as_bytes()).next() {
                Some(Ok(_)) => {
                    sound_lines.push_str(&line);
                    line_numbers.push(index + 1);
                }
                Some(Err(_)) if is_ours(&line) => {
                    // The parser's own message would quote the line, which may hold the key.
                    let cause = format!(
                        "line {} is not NAME=value; look for a stray space or quote",
                        index + 1
                    );
                    return Err(files::failure("read", path, cause).into());
                }
                Some(Err(_)) | None => {}
            }
        }

        // The sound lines are parsed again together, so that a value can use an earlier `$NAME`.
        let parsed = dotenvy::from_read_iter(sound_lines.as_bytes());
        let mut settings = HashMap::new();
        for (setting, line_number) in parsed.zip(line_numbers) {
            if let Ok((name, value)) = setting {
                let value = trim_invisible(&value).to_owned();
                settings.insert(name, Setting { value, line_number });
            }
        }
        Ok(Self {
            path: path.to_owned(),
            settings,
        })
    }

    /// The value of a setting. An empty one counts as unset.
    pub fn get(&self, name: &str) -> Option<&str> {
        let value = self.settings.get(name)?.value.as_str();
        if value.is_empty() {
            return None;
        }
        Some(value)
    }

    /// For a message: the file's path, with the line that sets `name` if there is one.
    pub fn place_of(&self, name: &str) -> String {
        let path = self.path.display();
        match self.settings.get(name) {
            Some(setting) => format!("line {} of {path}", setting.line_number),
            None => path.to_string(),
        }
    }
}

/// `earlier` with the endpoint's two lines set, and all its other lines kept.
pub fn with_endpoint(earlier: &str, mcp_url: &str, token: &Secret) -> String {
    let mut text = String::new();
    let mut export = "";
    for line in with_unix_line_ends(earlier).lines() {
        if !matches!(name_on(line), URL | TOKEN) {
            text.push_str(line);
            text.push('\n');
        } else if line.trim_start().starts_with("export ") {
            export = "export ";
        }
    }
    text.push_str(&format!("{export}{URL}={mcp_url}\n"));
    text.push_str(&format!("{export}{TOKEN}={}\n", token.expose()));
    text
}

fn with_unix_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// The word before the `=`.
fn name_on(line: &str) -> &str {
    let before_value = line.split('=').next().unwrap_or_default();
    trim_invisible(before_value.split_whitespace().last().unwrap_or_default())
}

/// Whether a line that does not parse was meant to set one of our names.
fn is_ours(line: &str) -> bool {
    OUR_NAMES
        .iter()
        .any(|name| name_on(line) == *name || line.starts_with(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Outcome<EnvFile> {
        EnvFile::parse(Path::new("a.env"), text)
    }

    #[test]
    fn quotes_on_other_programs_lines_hide_nothing() {
        for quote in ['\'', '"'] {
            let text = format!("A=it{quote}s\n# note\n\n{TOKEN}=key\nB=dog{quote}s\n");
            let file = parse(&text).unwrap();
            assert_eq!(file.get(TOKEN), Some("key"));
            assert_eq!(file.place_of(TOKEN), "line 4 of a.env");
        }
    }

    #[test]
    fn a_value_can_use_an_earlier_setting() {
        let text = format!("OUR_SERVER=http://a\nBROKEN='\n{URL}=${{OUR_SERVER}}/mcp/b # ours\n");
        assert_eq!(parse(&text).unwrap().get(URL), Some("http://a/mcp/b"));
    }

    #[test]
    fn a_line_that_only_mentions_our_name_need_not_parse() {
        let text = format!("PROMPT=\"Hello.\nDon't print {TOKEN} or the like\"\n{URL}=u\n");
        assert_eq!(parse(&text).unwrap().get(URL), Some("u"));
    }

    #[test]
    fn a_broken_line_of_ours_is_named() {
        for line in [format!("export {TOKEN}='key"), format!("{TOKEN}: key")] {
            let failure = parse(&format!("A=it's\n{line}\n")).err().unwrap();
            assert!(failure.to_string().contains("line 2 is not"), "{failure}");
        }
    }
}
