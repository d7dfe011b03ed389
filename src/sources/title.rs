//! The shape that all titles share: `<what> in <place> — <detail>`.

/// Free text comes last, so that a title cut short still says what happened and where.
#[derive(Default)]
pub(super) struct Title<'a> {
    pub what: Option<String>,
    pub place: Option<&'a str>,
    pub detail: Option<&'a str>,
}

impl Title<'_> {
    pub fn line(self, unknown: impl FnOnce() -> String) -> String {
        let mut line = self.what.unwrap_or_else(unknown);
        for (joint, part) in [(" in ", self.place), (" — ", self.detail)] {
            if let Some(part) = part {
                line.extend([joint, part]);
            }
        }
        line
    }
}

/// The words that are there, with spaces between.
pub(super) fn phrase<const N: usize>(words: [Option<&str>; N]) -> String {
    words.into_iter().flatten().collect::<Vec<_>>().join(" ")
}
