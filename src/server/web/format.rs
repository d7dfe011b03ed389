//! Values as people read them.
//!
//! A *tone* is a class of the stylesheet: `ok`, `busy`, `warn`, `bad` or `calm`. Templates pass their
//! values by reference, so these functions take even numbers that way.

use std::fmt::{self, Display};

use askama::{Template, filters::HtmlSafe};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use super::field_label::field_label;
use crate::{
    base::{
        Error, Span, Surface, Time, json,
        text::{count, spell_out_hidden},
    },
    events::TrustMode,
    todos::{AttemptRow, Outcome, Row, ShownState, WaitingFor, queues::Status},
    webhooks::WebhookRow,
};

/// The most bytes of one payload or result that a page shows.
const LONGEST_BLOCK: usize = 128 << 10;

/// The most names that a sentence lists.
const MOST_NAMED: usize = 5;

const MINUTE: i64 = 60;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;

/// A time such as "4 min ago", with the exact time as its tooltip.
pub struct When {
    pub at: Time,
    pub now: Time,
}

impl HtmlSafe for When {}

impl Display for When {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Span(ahead) = self.at.since(self.now);
        let Span(past) = self.now.since(self.at);
        let relative = if ahead > 0 {
            format!("in {}", duration(&ahead))
        } else if past < 10 {
            "just now".into()
        } else {
            format!("{} ago", duration(&past))
        };
        let at = self.at;
        let tooltip = exact(&at);
        write!(
            f,
            r#"<time datetime="{at}" title="{tooltip}">{relative}</time>"#
        )
    }
}

/// A sentence in which whatever stands between backticks is set as code.
#[derive(Template)]
#[template(path = "prose.html")]
pub struct Prose(String);

impl HtmlSafe for Prose {}

pub fn prose(sentence: &str) -> Prose {
    Prose(sentence.into())
}

/// An error as a page words it, with a link to the page on which to fix it.
#[derive(Template)]
#[template(path = "refusal.html")]
pub struct Refusal {
    wording: String,
    fix_page: Option<String>,
}

impl HtmlSafe for Refusal {}

pub fn refusal(error: &Error) -> Refusal {
    let mut labelled = error.clone();
    labelled.field = error.field.as_deref().map(field_label);
    Refusal {
        wording: labelled.wording(Surface::Page),
        fix_page: error.fix.as_ref().and_then(|fix| fix.page.clone()),
    }
}

pub fn exact(at: &Time) -> String {
    clock(at, "%Y-%m-%d %H:%M:%S UTC")
}

/// Formats a time in UTC, by a `strftime` pattern.
pub fn clock(at: &Time, pattern: &str) -> String {
    let timestamp = Timestamp::from_millisecond(at.0).unwrap_or(Timestamp::MAX);
    timestamp.strftime(pattern).to_string()
}

/// Rounds seconds to the largest unit that still says enough.
pub fn duration(seconds: &i64) -> String {
    let seconds = *seconds;
    let rounded_to = |unit: i64| (seconds + unit / 2) / unit;
    if seconds < MINUTE {
        format!("{seconds} s")
    } else if rounded_to(MINUTE) < 60 {
        format!("{} min", rounded_to(MINUTE))
    } else if seconds < 36 * HOUR {
        format!("{} h", rounded_to(HOUR))
    } else {
        count(rounded_to(DAY), "day")
    }
}

/// Groups a count's digits, as in `12,345`.
pub fn number(value: &i64) -> String {
    if *value < 1000 {
        return value.to_string();
    }
    format!("{},{:03}", number(&(value / 1000)), value % 1000)
}

pub fn size(bytes: &i64) -> String {
    let kib = *bytes as f64 / 1024.0;
    if kib < 1.0 {
        format!("{bytes} B")
    } else if kib < 1024.0 {
        format!("{kib:.1} KiB")
    } else {
        format!("{:.1} MiB", kib / 1024.0)
    }
}

/// Writes one of the API's words, such as `lease_expired`, with spaces for its underscores.
pub fn spaced(word: &impl Serialize) -> String {
    plain(&json::value(word)).replace('_', " ")
}

/// Writes a setting's value on one line.
pub fn plain(value: &Value) -> String {
    match value {
        Value::Null => "none".into(),
        Value::String(text) => text.clone(),
        Value::Array(items) if items.is_empty() => "none".into(),
        Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}

/// Writes a value as indented JSON.
pub fn pretty(value: &impl Serialize) -> String {
    block(&format!("{:#}", json::value(value)))
}

/// Indents a body if it is JSON and small enough to be shown whole. Any other is shown as it came.
pub fn body(text: &str) -> String {
    if text.len() <= LONGEST_BLOCK
        && let Some(indented) = indent_json(text)
    {
        return block(&indented);
    }
    block(text)
}

/// This builds no tree, which would drop a repeated key that an agent is still given.
fn indent_json(text: &str) -> Option<String> {
    // Indenting parses each number, and would round a long one.
    json::require_exact_numbers(text).ok()?;
    let mut input = serde_json::Deserializer::from_str(text);
    let mut output = serde_json::Serializer::pretty(Vec::new());
    serde_transcode::transcode(&mut input, &mut output).ok()?;
    input.end().ok()?;
    String::from_utf8(output.into_inner()).ok()
}

/// Cuts a long text off, and spells out its invisible characters: whoever reviews a quarantined
/// delivery must see all that a model would read.
fn block(text: &str) -> String {
    let (start, rest) = text.split_at(text.floor_char_boundary(LONGEST_BLOCK));
    let shown = spell_out_hidden(start);
    if rest.is_empty() {
        return shown;
    }
    let more = size(&(rest.len() as i64));
    format!("{shown}\n… and {more} more, which the CLI shows")
}

/// A word or two, with the tone in which to show them.
pub struct Label {
    pub text: &'static str,
    pub tone: &'static str,
}

impl Label {
    pub fn new(text: &'static str, tone: &'static str) -> Self {
        Self { text, tone }
    }
}

/// People tell more states apart than the API does, such as a retry from a dead letter.
pub fn todo_state(todo: &Row) -> Label {
    match todo.state {
        ShownState::Pending => match todo.waiting_for {
            Some(WaitingFor::Subject | WaitingFor::Actions) => Label::new("waiting", "calm"),
            Some(WaitingFor::Time) => Label::new("delayed", "calm"),
            None => Label::new("pending", "calm"),
        },
        ShownState::Claimed => Label::new("claimed", "busy"),
        ShownState::Done if todo.canceled => Label::new("canceled", "calm"),
        ShownState::Done => Label::new("done", "ok"),
        ShownState::Failed if todo.dead_letter => Label::new("dead letter", "bad"),
        ShownState::Failed => Label::new("retrying", "warn"),
    }
}

pub fn attempt_ending(attempt: &AttemptRow) -> Label {
    match attempt.outcome {
        None => Label::new("Working", "busy"),
        Some(Outcome::Completed) => Label::new("Completed", "ok"),
        Some(Outcome::Failed) => Label::new("Failed", "bad"),
        Some(Outcome::LeaseExpired) => Label::new("The lease lapsed", "bad"),
        Some(Outcome::Released) => Label::new("Released", "calm"),
        Some(Outcome::Canceled) => Label::new("Canceled", "calm"),
        Some(Outcome::Revoked) => Label::new("The endpoint was revoked", "calm"),
    }
}

pub fn queue_tone(status: &Status) -> &'static str {
    match status {
        Status::Stalled => "bad",
        Status::Paused | Status::Limited => "warn",
        Status::Waiting => "busy",
        Status::Working => "ok",
        Status::Idle => "calm",
    }
}

/// Returns a slug without its random end.
pub fn slug_stem(slug: &str) -> &str {
    match slug.rsplit_once('-') {
        Some((stem, _)) => stem,
        None => slug,
    }
}

/// Lists the first few of `names`, and counts the rest.
pub fn some_of(names: &[impl AsRef<str>]) -> String {
    let (named, rest) = names.split_at(names.len().min(MOST_NAMED));
    let named: Vec<&str> = named.iter().map(AsRef::as_ref).collect();
    let named = named.join(", ");
    if rest.is_empty() {
        return named;
    }
    format!("{named} and {} more", rest.len())
}

pub fn some_endpoints(slugs: &[String]) -> String {
    let stems: Vec<&str> = slugs.iter().map(|slug| slug_stem(slug)).collect();
    some_of(&stems)
}

/// Names what shows a delivery to be genuine.
pub fn proof(mode: &TrustMode) -> &'static str {
    match mode {
        TrustMode::Token => "secret URL",
        TrustMode::Signed => "signature",
        TrustMode::Polled => "asking the forge",
        TrustMode::Internal => "credential",
    }
}

/// Counts a webhook's refused deliveries, whatever the reason.
pub fn refusals(webhook: &WebhookRow) -> i64 {
    webhook.refusals.iter().map(|refusals| refusals.count).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Fix;

    #[test]
    fn times_read_as_people_say_them() {
        let now = Time(1_000_000_000);
        for (offset, said) in [
            (-3, "just now"),
            (-45, "45 s ago"),
            (-240, "4 min ago"),
            (-3590, "1 h ago"),
            (-7200, "2 h ago"),
            (604_799, "in 7 days"),
        ] {
            let at = now + Span(offset);
            let shown = When { at, now }.to_string();
            assert!(shown.ends_with(&format!(">{said}</time>")), "{shown}");
        }
    }

    #[test]
    fn digits_are_grouped_in_threes() {
        assert_eq!(number(&999), "999");
        assert_eq!(number(&1000), "1,000");
        assert_eq!(number(&1_002_030), "1,002,030");
    }

    #[test]
    fn a_block_spells_out_every_invisible_character() {
        assert_eq!(
            block("é\n\u{200b}\u{e0100}\u{e0041}\u{202e}\x1b"),
            "é\n\\u{200b}\\u{e0100}\\u{e0041}\\u{202e}\\u{1b}"
        );
    }

    #[test]
    fn a_refusal_links_to_its_fix_and_names_no_command() {
        let fix = Fix::new("add the queue")
            .command("endpoint edit a --add-queue b")
            .page("/endpoints/a/edit");
        let error = Error::forbidden("a has no queue <b>").with_fix(fix);
        assert_eq!(
            refusal(&error).to_string(),
            "a has no queue &#60;b&#62;; add the queue. \
             <a href=\"/endpoints/a/edit\">Go to that page</a>"
        );
    }
}
