//! Values as people read them. A `tone` is a class of the stylesheet: ok, busy, warn, bad or calm.

use std::{
    fmt::{self, Display},
    sync::LazyLock,
};

use askama::{Template, filters::HtmlSafe};
use regex::{Captures, Regex};
use serde::Serialize;
use serde_json::Value;

use crate::{
    base::{Span, Time, json, text::count},
    events::TrustMode,
    todos::{Row, ShownState, queues::Status},
    webhooks::WebhookRow,
};

/// The most of one payload or result that a page shows.
const LONGEST_BLOCK: usize = 128 << 10;

/// "4 min ago", with the exact time as its tooltip.
pub struct When {
    pub at: Time,
    pub now: Time,
}

impl HtmlSafe for When {}

impl Display for When {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { at, now } = *self;
        let relative = match (at.since(now), now.since(at)) {
            (Span(ahead @ 1..), _) => format!("in {}", length(&ahead)),
            (_, Span(..10)) => "just now".into(),
            (_, Span(past)) => format!("{} ago", length(&past)),
        };
        write!(
            f,
            r#"<time datetime="{at}" title="{}">{relative}</time>"#,
            exact(&at)
        )
    }
}

/// A message that was written for a terminal, with its `commands` set as code.
#[derive(Template)]
#[template(
    ext = "html",
    source = "{% for part in self.0.split('`') %}{% if loop.index % 2 == 0 %}<code>{{ part }}</code>{% else %}{{ part }}{% endif %}{% endfor %}"
)]
pub struct Prose(String);

impl HtmlSafe for Prose {}

pub fn prose(message: &str) -> Prose {
    Prose(message.into())
}

pub fn exact(at: &Time) -> String {
    clock(at, "%Y-%m-%d %H:%M:%S UTC")
}

pub fn clock(at: &Time, format: &str) -> String {
    jiff::Timestamp::from_millisecond(at.0)
        .unwrap_or(jiff::Timestamp::MAX)
        .strftime(format)
        .to_string()
}

/// Seconds, in the largest unit that says enough.
pub fn length(seconds: &i64) -> String {
    let rounded = |unit: i64| (seconds + unit / 2) / unit;
    match seconds {
        ..60 => format!("{seconds} s"),
        60..3570 => format!("{} min", rounded(60)),
        3570..129_600 => format!("{} h", rounded(3600)),
        _ => count(rounded(86_400), "day"),
    }
}

/// `12,345`.
pub fn figure(n: &i64) -> String {
    match n {
        ..1000 => n.to_string(),
        _ => format!("{},{:03}", figure(&(n / 1000)), n % 1000),
    }
}

pub fn size(bytes: &i64) -> String {
    match bytes {
        ..1024 => format!("{bytes} B"),
        1024..1_048_576 => format!("{:.1} KiB", *bytes as f64 / 1024.0),
        _ => format!("{:.1} MiB", *bytes as f64 / 1_048_576.0),
    }
}

/// One of the API's words, such as `lease_expired`, without the underscores.
pub fn spaced(word: &impl Serialize) -> String {
    plain(&json::value(word)).replace('_', " ")
}

/// A setting's value on one line.
pub fn plain(value: &Value) -> String {
    match value {
        Value::Null => "none".into(),
        Value::String(text) => text.clone(),
        Value::Array(items) if items.is_empty() => "none".into(),
        Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}

pub fn pretty(value: &impl Serialize) -> String {
    block(&format!("{:#}", json::value(value)))
}

/// A body: indented if it is JSON and small enough to be shown whole, else as it came.
pub fn body(text: &str) -> String {
    // Not through a tree, which would drop a repeated key that an agent is still given.
    let indented = || {
        let (mut input, mut output) = (serde_json::Deserializer::from_str(text), Vec::new());
        serde_transcode::transcode(&mut input, &mut serde_json::Serializer::pretty(&mut output))
            .ok()?;
        input.end().ok().and(String::from_utf8(output).ok())
    };
    block(
        (text.len() <= LONGEST_BLOCK)
            .then(indented)
            .flatten()
            .as_deref()
            .unwrap_or(text),
    )
}

/// Spells out invisible characters: whoever reviews a held delivery must see all that a model would read.
fn block(text: &str) -> String {
    static INVISIBLE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[\p{Default_Ignorable_Code_Point}\p{Control}\u2028\u2029--[\t\n\r]]")
            .expect("a fixed pattern")
    });
    let (start, rest) = text.split_at(text.floor_char_boundary(LONGEST_BLOCK));
    let shown = INVISIBLE.replace_all(start, |found: &Captures| {
        found[0].escape_unicode().to_string()
    });
    match rest.len() {
        0 => shown.into(),
        more => format!(
            "{shown}\n… and {} more, which the CLI shows",
            size(&(more as i64))
        ),
    }
}

/// A todo's state and its tone. People tell a retry from a dead letter, though the API calls both failed.
pub fn todo_state(todo: &Row) -> (&'static str, &'static str) {
    match todo.state {
        ShownState::Pending => ("pending", "calm"),
        ShownState::Claimed => ("claimed", "busy"),
        ShownState::Done => ("done", "ok"),
        ShownState::Failed if todo.dead_letter => ("dead letter", "bad"),
        ShownState::Failed => ("retrying", "warn"),
    }
}

pub fn queue_tone(status: &Status) -> &'static str {
    match status {
        Status::Stalled => "bad",
        Status::Paused => "warn",
        Status::Limited => "warn",
        Status::Waiting => "busy",
        Status::Working => "ok",
        Status::Idle => "calm",
    }
}

/// A slug without its random end.
pub fn stem(slug: &str) -> &str {
    slug.rsplit_once('-').map_or(slug, |(stem, _)| stem)
}

pub fn proof(mode: &TrustMode) -> &'static str {
    match mode {
        TrustMode::Token => "secret URL",
        TrustMode::Signed => "signature",
        TrustMode::Internal => "credential",
    }
}

pub fn refusals(webhook: &WebhookRow) -> i64 {
    webhook.refusals.iter().map(|refusals| refusals.count).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_read_as_people_say_them() {
        let now = Time(1_000_000_000);
        for (offset, said) in [
            (-3, "just now"),
            (-45, "45 s ago"),
            (-240, "4 min ago"),
            (-7200, "2 h ago"),
            (604_799, "in 7 days"),
        ] {
            let shown = When {
                at: now + Span(offset),
                now,
            }
            .to_string();
            assert!(shown.ends_with(&format!(">{said}</time>")), "{shown}");
        }
        assert_eq!(
            [999, 1000, 1_002_030].map(|n| figure(&n)),
            ["999", "1,000", "1,002,030"]
        );
    }

    #[test]
    fn a_block_spells_out_every_invisible_character() {
        assert_eq!(
            block("é\n\u{200b}\u{e0100}\u{e0041}\u{202e}\x1b"),
            "é\n\\u{200b}\\u{e0100}\\u{e0041}\\u{202e}\\u{1b}"
        );
    }
}
