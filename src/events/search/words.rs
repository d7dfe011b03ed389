//! What a search looks for.

/// The words of a search. Each must occur somewhere, whole or as a part of a longer word, in any
/// order and any letter case.
#[derive(Debug, Clone)]
pub struct Words(Vec<String>);

impl Words {
    /// Returns `None` if nothing but spaces was typed.
    pub fn parse(typed: &str) -> Option<Self> {
        let mut words: Vec<String> = typed.split_whitespace().map(fold).collect();
        words.sort();
        words.dedup();
        if words.is_empty() {
            return None;
        }
        Some(Self(words))
    }

    /// Whether each word is in one of `texts`.
    pub fn are_in(&self, texts: &[&str]) -> bool {
        let text = fold(&texts.join(" "));
        self.0.iter().all(|word| text.contains(word))
    }

    pub(super) fn folded(&self) -> &[String] {
        &self.0
    }
}

/// Gives one spelling to texts that differ only in letter case.
///
/// Lower case alone would leave `ß` apart from `ss`, and upper case alone `ẞ` apart from `ß`.
pub(super) fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_uppercase();
    }
    let letters = text.chars().flat_map(char::to_lowercase);
    letters.flat_map(char::to_uppercase).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finds(typed: &str, title: &str) -> bool {
        Words::parse(typed).unwrap().are_in(&[title, "td_66ab"])
    }

    #[test]
    fn letter_case_does_not_matter_in_any_script() {
        for (typed, title) in [
            ("ärger", "Viel Ärger"),
            ("ÄRGER", "ärger"),
            ("strasse", "Straße"),
            ("STRAẞE", "straße"),
            ("ΟΔΟΣ", "οδος"),
            ("ошибка", "ОШИБКА входа"),
            ("istanbul", "ıstanbul"),
        ] {
            assert!(finds(typed, title), "{typed} in {title}");
        }
    }

    #[test]
    fn every_word_must_occur_in_any_order() {
        assert!(finds(" fail\tlog  D_66 ", "Login fails"));
        assert!(!finds("login works", "Login fails"));
        assert!(!finds("failstd", "Login fails"));
        assert!(!finds("%", "Login fails"));
        assert!(Words::parse(" \r\n").is_none());
    }
}
