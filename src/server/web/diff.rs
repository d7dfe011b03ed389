//! A proposal's diff, line by line.

use askama::{Template, filters::HtmlSafe};

use crate::{
    actions::FileDiff,
    base::text::{self, count, spell_out_hidden},
};

/// A file that does not fit among the others gets a page of its own.
const MOST_LINES_TOGETHER: usize = 3000;
const MOST_LINES_ALONE: usize = 50_000;

#[derive(Template)]
#[template(path = "diff.html")]
pub struct Diff {
    action_id: String,
    files: Vec<ShownFile>,
    /// The person has asked for one of the proposal's files.
    is_one_file: bool,
}

impl HtmlSafe for Diff {}

struct ShownFile {
    diff: FileDiff,
    /// `None` if there are too many to show.
    lines: Option<Vec<Line>>,
}

#[derive(Debug, PartialEq)]
struct Line {
    /// A class of the stylesheet.
    kind: &'static str,
    /// In the new file, or in the old one if the line is removed.
    number: Option<usize>,
    /// With its sign.
    text: String,
    has_hidden: bool,
}

impl Diff {
    pub fn new(action_id: &str, files: Vec<FileDiff>, is_one_file: bool) -> Self {
        let mut room = if is_one_file {
            MOST_LINES_ALONE
        } else {
            MOST_LINES_TOGETHER
        };
        let mut shown = Vec::new();
        for diff in files {
            let mut lines = None;
            if let Some(left) = room.checked_sub(diff.patch.matches('\n').count()) {
                room = left;
                lines = Some(lines_of(&diff.patch));
            }
            shown.push(ShownFile { diff, lines });
        }
        Self {
            action_id: action_id.into(),
            files: shown,
            is_one_file,
        }
    }

    fn summary(&self) -> String {
        let added: usize = self.files.iter().map(|file| file.diff.added).sum();
        let removed: usize = self.files.iter().map(|file| file.diff.removed).sum();
        let files = count(self.files.len(), "file");
        if !self.files.iter().all(ShownFile::is_compared) {
            return files;
        }
        format!("{files}, {} added, {removed} removed", count(added, "line"))
    }
}

impl ShownFile {
    /// Without the old file, a count of lines would make a deletion look like no change.
    fn is_compared(&self) -> bool {
        self.diff.not_compared.is_none()
    }

    fn has_hidden(&self) -> bool {
        self.lines.iter().flatten().any(|line| line.has_hidden)
    }

    fn mode_change(&self) -> Option<&'static str> {
        match self.diff.executable? {
            true => Some("executable"),
            false => Some("not executable"),
        }
    }
}

fn lines_of(patch: &str) -> Vec<Line> {
    let mut old_numbers = 1..;
    let mut new_numbers = 1..;
    let mut lines = Vec::new();
    // Unlike `lines`, this leaves a carriage return to be spelled out.
    for line in patch.split_terminator('\n') {
        let (kind, number) = match line.chars().next() {
            Some('+') => ("added", new_numbers.next()),
            Some('-') => ("removed", old_numbers.next()),
            Some(' ') => {
                old_numbers.next();
                ("kept", new_numbers.next())
            }
            Some('@') => {
                old_numbers = first_line(line, '-')..;
                new_numbers = first_line(line, '+')..;
                ("hunk", None)
            }
            _ => ("hunk", None),
        };
        let text = spell_out_hidden(line);
        lines.push(Line {
            kind,
            number,
            has_hidden: text != line,
            text,
        });
    }
    lines
}

/// Reads the number after `sign` in a header such as `@@ -2,5 +2,6 @@`.
fn first_line(header: &str, sign: char) -> usize {
    let side = header.split(' ').find_map(|word| word.strip_prefix(sign));
    let start = side.and_then(|side| side.split(',').next());
    start.and_then(|start| start.parse().ok()).unwrap_or(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_line_has_its_number_and_hides_nothing() {
        let lines = lines_of("@@ -7,2 +9,3 @@\n a\n-b\n+b\r\n+@@ -1 +1 @@\n");
        let shown: Vec<_> = lines
            .iter()
            .map(|line| (line.kind, line.number, line.has_hidden))
            .collect();
        assert_eq!(
            shown,
            [
                ("hunk", None, false),
                ("kept", Some(9), false),
                ("removed", Some(8), false),
                ("added", Some(10), true),
                ("added", Some(11), false),
            ]
        );
        assert_eq!(lines[3].text, "+b\\u{d}");
    }

    #[test]
    fn a_deleted_file_that_could_not_be_read_does_not_look_unchanged() {
        let file = serde_json::json!({
            "path": "README.md",
            "change": "deleted",
            "not_compared": "the forge is away",
            "added": 0,
            "removed": 0,
            "patch": "",
        });
        let file = serde_json::from_value(file).unwrap();
        let html = Diff::new("ac_1", vec![file], false).render().unwrap();
        assert!(html.contains("the forge is away"), "{html}");
        for untruth in ["No line changes", "0 removed", "−0"] {
            assert!(!html.contains(untruth), "{html}");
        }
    }
}
