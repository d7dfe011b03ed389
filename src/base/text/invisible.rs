//! Characters that a model reads and a person does not see.
//!
//! Tags, zero-width characters and variation selectors can spell out instructions that no
//! maintainer would notice. Some of them are also needed to write: a joiner holds an emoji
//! together, and a non-joiner is part of Persian spelling. So each run of invisible characters is
//! judged by the visible characters on either side of it. What those need stays, which is one
//! selector and one joiner or mark at most, or the tags of a known flag. The rest of the run goes.

use std::{borrow::Cow, ops::RangeInclusive};

use icu_properties::props::{
    BidiClass, BinaryProperty, DefaultIgnorableCodePoint, Emoji, EnumeratedProperty,
    ExtendedPictographic, Ideographic, Script,
};

const GRAPHEME_JOINER: char = '\u{34f}';
const ARABIC_LETTER_MARK: char = '\u{61c}';
const MONGOLIAN_VOWEL_SEPARATOR: char = '\u{180e}';
const ZERO_WIDTH_SPACE: char = '\u{200b}';
const NON_JOINER: char = '\u{200c}';
const JOINER: char = '\u{200d}';
const LEFT_TO_RIGHT_MARK: char = '\u{200e}';
const RIGHT_TO_LEFT_MARK: char = '\u{200f}';
const KEYCAP: char = '\u{20e3}';
const BLACK_FLAG: char = '\u{1f3f4}';

const HIEROGLYPHS: RangeInclusive<char> = '\u{13000}'..='\u{143ff}';
const HIEROGLYPH_CONTROLS: RangeInclusive<char> = '\u{13430}'..='\u{1343f}';
/// The selectors that are in use. With all 240, each ideograph could carry a byte.
const IDEOGRAPH_SELECTORS: RangeInclusive<char> = '\u{e0100}'..='\u{e011f}';
/// A few names may each need a selector. More than this must also be sparse.
const MAX_DENSE_SELECTORS: usize = 8;

/// The tags of the flags of England, Scotland and Wales, which are the only ones that Unicode
/// recommends. Any other sequence shows as a plain black flag, whatever it spells.
const FLAG_TAGS: [&str; 3] = [
    "\u{e0067}\u{e0062}\u{e0065}\u{e006e}\u{e0067}\u{e007f}",
    "\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}",
    "\u{e0067}\u{e0062}\u{e0077}\u{e006c}\u{e0073}\u{e007f}",
];

/// Whether a character shows as nothing. It may still be needed where it stands.
pub fn is_invisible(character: char) -> bool {
    if character.is_control() {
        return !matches!(character, '\t' | '\n' | '\r');
    }
    if character.is_ascii() {
        return false;
    }
    let is_annotation_mark = matches!(character, '\u{fff9}'..='\u{fffb}');
    is_annotation_mark
        || HIEROGLYPH_CONTROLS.contains(&character)
        || DefaultIgnorableCodePoint::for_char(character)
}

/// Whether [`without_invisible`] would remove anything.
pub fn has_invisible(text: &str) -> bool {
    without_invisible(text).len() < text.len()
}

/// Removes the invisible characters that no script or emoji needs.
pub fn without_invisible(text: &str) -> Cow<'_, str> {
    if !text.contains(is_invisible) {
        return Cow::Borrowed(text);
    }
    let mut kept = String::with_capacity(text.len());
    let mut rest = text;
    let selectors_carry_data = has_dense_selectors(text);
    while let Some(run_start) = rest.find(is_invisible) {
        let (before, from_run) = rest.split_at(run_start);
        let after = from_run.trim_start_matches(is_invisible);
        let run = &from_run[..from_run.len() - after.len()];
        kept.push_str(before);
        if !selectors_carry_data || !run.starts_with(is_ideograph_selector) {
            kept.push_str(Neighbours::new(before, after).needed_part(run));
        }
        rest = after;
    }
    kept.push_str(rest);
    Cow::Owned(kept)
}

fn is_ideograph_selector(character: char) -> bool {
    IDEOGRAPH_SELECTORS.contains(&character)
}

/// Whether over a quarter of a text's ideographs have a selector, which no real text needs.
fn has_dense_selectors(text: &str) -> bool {
    let selectors = text.matches(is_ideograph_selector).count();
    selectors > MAX_DENSE_SELECTORS && 4 * selectors > text.matches(Ideographic::for_char).count()
}

/// The visible characters around a run of invisible ones. A space stands for the end of the text.
struct Neighbours {
    previous: char,
    /// The last character before the run that is not a mark which all scripts share.
    previous_base: char,
    /// The last letter before the run, past any digits and punctuation.
    previous_letter: char,
    next: char,
}

impl Neighbours {
    fn new(before: &str, after: &str) -> Self {
        let is_base = |character: &char| Script::for_char(*character) != Script::Inherited;
        Self {
            previous: before.chars().next_back().unwrap_or(' '),
            previous_base: before.chars().rfind(is_base).unwrap_or(' '),
            previous_letter: before
                .chars()
                .rfind(|last| last.is_alphabetic())
                .unwrap_or(' '),
            next: after.chars().next().unwrap_or(' '),
        }
    }

    /// Returns as much of the start of `run` as these neighbours need.
    fn needed_part<'a>(&self, run: &'a str) -> &'a str {
        if self.previous == BLACK_FLAG
            && let Some(tags) = FLAG_TAGS.iter().find(|tags| run.starts_with(**tags))
        {
            return &run[..tags.len()];
        }
        let mut unneeded = run;
        if let Some(rest) = unneeded.strip_prefix(|first| self.needs_selector(first)) {
            unneeded = rest;
        }
        if let Some(rest) = unneeded.strip_prefix(|first| self.needs_joiner_or_mark(first)) {
            unneeded = rest;
        }
        &run[..run.len() - unneeded.len()]
    }

    /// Whether `selector` chooses among the forms of the previous character.
    fn needs_selector(&self, selector: char) -> bool {
        let base = self.previous;
        match selector {
            // Text or emoji style. A digit is an emoji only as part of a keycap.
            '\u{fe0e}' | '\u{fe0f}' if base.is_ascii() => {
                Emoji::for_char(base) && self.next == KEYCAP
            }
            '\u{fe0e}' | '\u{fe0f}' => Emoji::for_char(base),
            // Standardized variants of ideographs, of some letters and of mathematical signs.
            '\u{fe00}'..='\u{fe06}' => {
                let is_mathematical =
                    matches!(base, '\u{2200}'..='\u{22ff}' | '\u{2a00}'..='\u{2aff}');
                Ideographic::for_char(base) || is_shaped(base) || is_mathematical
            }
            _ if is_ideograph_selector(selector) => Ideographic::for_char(base),
            _ if HIEROGLYPH_CONTROLS.contains(&selector) => HIEROGLYPHS.contains(&base),
            '\u{180b}'..='\u{180d}' | '\u{180f}' => Script::for_char(base) == Script::Mongolian,
            _ => false,
        }
    }

    /// Whether `control` changes how the neighbours are joined, broken or ordered.
    fn needs_joiner_or_mark(&self, control: char) -> bool {
        let sides = [self.previous_base, self.next];
        match control {
            JOINER if self.is_between_emoji() => true,
            JOINER | NON_JOINER | GRAPHEME_JOINER => sides.into_iter().any(is_shaped),
            ZERO_WIDTH_SPACE => sides.into_iter().all(is_written_without_spaces),
            LEFT_TO_RIGHT_MARK | RIGHT_TO_LEFT_MARK | ARABIC_LETTER_MARK => {
                is_right_to_left(self.previous_letter) || sides.into_iter().any(is_right_to_left)
            }
            MONGOLIAN_VOWEL_SEPARATOR => Script::for_char(self.next) == Script::Mongolian,
            _ if HIEROGLYPH_CONTROLS.contains(&control) => HIEROGLYPHS.contains(&self.previous),
            // Fillers stand for the missing consonant or vowel of a Hangul syllable.
            '\u{115f}' => matches!(self.next, '\u{1161}'..='\u{11a7}'),
            '\u{1160}' => matches!(self.previous, '\u{1100}'..='\u{115e}'),
            _ => false,
        }
    }

    fn is_between_emoji(&self) -> bool {
        // A skin tone is an emoji and not a pictograph, and a digit is an emoji too.
        let follows_emoji = !self.previous.is_ascii() && Emoji::for_char(self.previous);
        follows_emoji && ExtendedPictographic::for_char(self.next)
    }
}

/// Whether a character's script may shape a letter by its neighbours, as Arabic and the Indic
/// scripts do. Any script that is not in `UNSHAPED` counts, so that a rare one is never harmed.
fn is_shaped(character: char) -> bool {
    const UNSHAPED: [Script; 10] = [
        Script::Common,
        Script::Inherited,
        Script::Unknown,
        Script::Latin,
        Script::Greek,
        Script::Cyrillic,
        Script::Han,
        Script::Hiragana,
        Script::Katakana,
        Script::Hangul,
    ];
    !UNSHAPED.contains(&Script::for_char(character))
}

/// Whether a character's script marks the ends of words with a zero-width space.
fn is_written_without_spaces(character: char) -> bool {
    const UNSPACED: [Script; 5] = [
        Script::Thai,
        Script::Lao,
        Script::Khmer,
        Script::Myanmar,
        Script::Tibetan,
    ];
    UNSPACED.contains(&Script::for_char(character))
}

fn is_right_to_left(character: char) -> bool {
    let class = BidiClass::for_char(character);
    class == BidiClass::RightToLeft || class == BidiClass::ArabicLetter
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scripts_and_emoji_keep_what_they_need() {
        for (what, text) in [
            ("a family", "👨\u{200d}👩\u{200d}👧"),
            ("a skin tone and a job", "👩🏽\u{200d}💻"),
            ("a selector and a joiner", "🏳\u{fe0f}\u{200d}🌈"),
            ("a selector at the end", "🏃\u{200d}♀\u{fe0f}"),
            ("a pirate flag", "🏴\u{200d}☠\u{fe0f}"),
            (
                "Wales",
                "🏴\u{e0067}\u{e0062}\u{e0077}\u{e006c}\u{e0073}\u{e007f}",
            ),
            ("a keycap", "1\u{fe0f}\u{20e3}"),
            ("text style", "☺\u{fe0e}"),
            ("Persian", "می\u{200c}خواهم"),
            ("Persian with a vowel mark", "خانهٔ\u{200c}ها"),
            ("Hindi", "क्\u{200d}ष क्\u{200c}ष"),
            ("Sinhala", "ශ්\u{200d}රී"),
            ("Malayalam at the end of a word", "അവന്\u{200d} "),
            ("Khmer words", "ខ្ញុំ\u{200b}ទៅ"),
            ("Hebrew with a direction mark", "שלום\u{200f}!"),
            ("a direction mark after a number", "שלום 5\u{200f}!"),
            ("stacked hieroglyphs", "\u{13000}\u{13430}\u{13001}"),
            ("lines and tabs", "a\r\n\tb"),
            ("Mongolian", "ᠭ\u{180b}\u{180e}ᠠ"),
            ("a Japanese name", "葛\u{e0100}城"),
            ("an Arabic number sign, which is visible", "\u{600}١٢"),
        ] {
            assert_eq!(without_invisible(text), text, "{what}");
            assert!(!has_invisible(text), "{what}");
        }
    }

    #[test]
    fn whatever_could_carry_data_goes() {
        for (text, visible) in [
            ("Fix\u{e0001}\u{e0072}\u{e006d}\u{e007f} it", "Fix it"),
            (
                "\u{feff}a\u{200b}b\u{200c}c\u{200d}d\u{2060}e\u{ad}f",
                "abcdef",
            ),
            (
                "a\u{202e}b\u{2066}c\u{200f}d\u{2064}e\u{3164}f\u{fff9}",
                "abcdef",
            ),
            ("a\u{fe0f}1\u{fe0f}b\u{e0100}é\u{fe00}", "a1bé"),
            ("😀\u{e0158}\u{fe03}\u{e0159}", "😀"),
            ("a\u{1}b\u{1b}c\u{7f}d\u{9b}e\u{13430}f", "abcdef"),
            ("😀\u{200d}x", "😀x"),
            ("❤\u{fe0f}\u{fe0f}\u{e0041}", "❤\u{fe0f}"),
            ("🏴\u{e0072}\u{e006d}\u{e0072}\u{e0066}\u{e007f}", "🏴"),
            ("می\u{200c}\u{200d}\u{200c}\u{200c}خ", "می\u{200c}خ"),
            ("中\u{200b}文\u{e0150}", "中文"),
        ] {
            assert_eq!(without_invisible(text), visible);
            assert!(has_invisible(text), "{text:?}");
        }
    }

    #[test]
    fn selectors_on_most_ideographs_go_and_sparse_ones_stay() {
        assert_eq!(without_invisible(&"葛\u{e0101}".repeat(9)), "葛".repeat(9));
        assert!(!has_invisible(&"葛\u{e0101}城市役所".repeat(9)));
    }

    #[test]
    fn visible_text_is_never_changed_and_once_is_enough() {
        let alphabet = "[a1 خक्😀🏴葛\u{64b}\u{200b}-\u{200f}\u{fe0f}\u{e0067}\u{e0100}]{0,12}";
        crate::base::for_all(alphabet, |text| {
            let cleaned = without_invisible(&text);
            assert_eq!(
                cleaned.replace(is_invisible, ""),
                text.replace(is_invisible, "")
            );
            assert!(!has_invisible(&cleaned));
        });
    }
}
