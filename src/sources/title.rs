//! The shape that all titles share: `<what> in <place> — <detail>`.

/// Free text comes last, so that a title which is cut short still says what happened and where.
#[derive(Default)]
pub struct Title<'a> {
    /// What happened. Without it, the title names the source and the kind of event.
    pub what: Option<String>,
    pub place: Option<&'a str>,
    /// The words of whoever did it.
    pub detail: Option<&'a str>,
}

impl<'a> Title<'a> {
    pub fn new(what: impl Into<String>, detail: Option<&'a str>) -> Self {
        Self {
            what: Some(what.into()),
            place: None,
            detail,
        }
    }

    pub fn into_line(self, default_what: String) -> String {
        let mut line = self.what.unwrap_or(default_what);
        if let Some(place) = self.place {
            line.push_str(" in ");
            line.push_str(place);
        }
        if let Some(detail) = self.detail {
            line.push_str(" — ");
            line.push_str(detail);
        }
        line
    }
}

/// Joins the words that are present with spaces.
pub fn phrase<const N: usize>(words: [Option<&str>; N]) -> String {
    let present: Vec<&str> = words.into_iter().flatten().collect();
    present.join(" ")
}
