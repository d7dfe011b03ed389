//! The difference between two texts, as the hunks of a unified diff. There is no I/O here.

use std::time::Instant;

use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices_deadline, group_diff_ops};

const CONTEXT_LINES: usize = 3;

#[derive(Debug, Default)]
pub(super) struct Patch {
    pub text: String,
    pub added: usize,
    pub removed: usize,
}

impl Patch {
    /// After `deadline` the patch is still right, but no longer the shortest.
    pub fn between(old: &str, new: &str, deadline: Instant) -> Self {
        // Only a line feed ends a line, as in git. So a carriage return stays in its line, to be seen.
        let old: Vec<&str> = old.split_inclusive('\n').collect();
        let new: Vec<&str> = new.split_inclusive('\n').collect();
        let steps = capture_diff_slices_deadline(Algorithm::Patience, &old, &new, Some(deadline));

        let mut patch = Self::default();
        for hunk in group_diff_ops(steps, CONTEXT_LINES) {
            patch.push_header(&hunk);
            for step in hunk {
                let (tag, old_lines, new_lines) = step.as_tag_tuple();
                if tag == DiffTag::Equal {
                    patch.push_lines(' ', &old[old_lines]);
                    continue;
                }
                patch.removed += old_lines.len();
                patch.added += new_lines.len();
                patch.push_lines('-', &old[old_lines]);
                patch.push_lines('+', &new[new_lines]);
            }
        }
        patch
    }

    fn push_header(&mut self, hunk: &[DiffOp]) {
        // A hunk begins with lines that are equal, unless it begins the file.
        let (old_start, new_start) = match hunk.first() {
            Some(DiffOp::Equal {
                old_index,
                new_index,
                ..
            }) => (*old_index, *new_index),
            _ => (0, 0),
        };
        let old = side(
            old_start,
            hunk.iter().map(|step| step.old_range().len()).sum(),
        );
        let new = side(
            new_start,
            hunk.iter().map(|step| step.new_range().len()).sum(),
        );
        self.text.push_str(&format!("@@ -{old} +{new} @@\n"));
    }

    fn push_lines(&mut self, sign: char, lines: &[&str]) {
        for line in lines {
            self.text.push(sign);
            self.text.push_str(line);
            if !line.ends_with('\n') {
                self.text.push_str("\n\\ No newline at end of file\n");
            }
        }
    }
}

/// One side of a hunk's header. Lines count from 1, and an empty side names the line before it.
fn side(start: usize, length: usize) -> String {
    let line = if length == 0 { start } else { start + 1 };
    format!("{line},{length}")
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn patch(old: &str, new: &str) -> Patch {
        Patch::between(old, new, Instant::now() + Duration::from_secs(600))
    }

    #[test]
    fn a_change_is_shown_with_three_lines_around_it() {
        let patch = patch("1\n2\n3\n4\n5\n6\n", "1\n2\n3\n4\nfive\n6\n");
        assert_eq!(patch.text, "@@ -2,5 +2,5 @@\n 2\n 3\n 4\n-5\n+five\n 6\n");
        assert_eq!((patch.added, patch.removed), (1, 1));
    }

    #[test]
    fn a_line_ending_is_a_change_like_any_other() {
        assert_eq!(
            patch("a\n", "a\rb").text,
            "@@ -1,1 +1,1 @@\n-a\n+a\rb\n\\ No newline at end of file\n"
        );
        assert_eq!(patch("a\n", "a\r\n").added, 1);
        assert_eq!(patch("a\n", "a\n").text, "");
        assert_eq!(patch("", "").text, "");
    }
}
