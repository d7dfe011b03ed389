//! The body of a notice, as each kind of receiver wants it.
//!
//! A notice's text may quote a stranger, who must not be able to mention anyone, make a link or
//! apply markup. Each chat format guards against that twice:
//!
//! 1. The text goes where the tool reads no markup: a plain-text element if it has one, and
//!    otherwise a code span.
//! 2. A zero-width space breaks whatever could start a mention or a link. Some tools look for those
//!    in the raw text, before they parse its markup.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{
    base::{Time, json, text::one_line},
    db::word_columns,
};

/// In characters. Once escaped, this many fit the tightest limits: 3,000 characters in a Slack
/// section, and 2,000 in a Discord message.
const LONGEST_TEXT: usize = 600;

const ZERO_WIDTH_SPACE: char = '\u{200b}';

/// The message flag that keeps Discord from showing previews of links.
const DISCORD_SUPPRESS_EMBEDS: u32 = 1 << 2;

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    clap::ValueEnum,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[value(rename_all = "snake_case")]
#[schemars(rename = "HookFormat")]
pub enum Format {
    #[default]
    Standard,
    Slack,
    Mattermost,
    Discord,
    #[serde(alias = "google-chat")]
    #[value(alias = "google-chat")]
    GoogleChat,
    Teams,
}

word_columns!(Format);

/// All that a body can say. The chat formats use only `text`.
pub(super) struct Content<'a> {
    pub kind: String,
    pub text: &'a str,
    pub reason: &'a str,
    pub endpoint: &'a str,
    pub details: &'a Map<String, Value>,
    pub created_at: Time,
}

impl Format {
    pub(super) fn body(self, content: &Content) -> String {
        let line = one_line(content.text, LONGEST_TEXT);
        let body = match self {
            Self::Standard => standard_body(content, &line),
            Self::Slack => slack_body(&line),
            // Both refuse the standard body: Mattermost for its `type`, and Google Chat for any
            // field that it does not know.
            Self::Mattermost | Self::GoogleChat => json!({"text": code_span(&line)}),
            Self::Discord => json!({
                "content": code_span(&line),
                "allowed_mentions": {"parse": []},
                "flags": DISCORD_SUPPRESS_EMBEDS,
            }),
            Self::Teams => teams_body(&line),
        };
        body.to_string()
    }
}

/// Its `text` is escaped for Slack and the tools that imitate it, since hooks of this format are
/// pointed at those too.
fn standard_body(content: &Content, line: &str) -> Value {
    let text = escape_for_slack(line)
        .replace('@', "@\u{200b}")
        .replace("](", "]\u{200b}(");
    let mut body = json!({
        "type": content.kind,
        "text": text,
        "reason": content.reason,
        "endpoint": content.endpoint,
    });
    for (field, value) in content.details {
        body[field] = value.clone();
    }
    body["created_at"] = json::value(&content.created_at);
    body
}

/// Slack shows the block in the channel, and the top-level `text` in notifications.
fn slack_body(line: &str) -> Value {
    let text = break_mentions_and_links(&escape_for_slack(line));
    json!({
        "text": text,
        "mrkdwn": false,
        "unfurl_links": false,
        "unfurl_media": false,
        "blocks": [{
            "type": "section",
            "text": {"type": "plain_text", "text": text, "emoji": false},
        }],
    })
}

/// A Teams workflow takes an Adaptive Card. A `TextBlock` would read Markdown; a `TextRun` does not.
fn teams_body(line: &str) -> Value {
    let text_run = json!({"type": "TextRun", "text": break_mentions_and_links(line)});
    json!({
        "type": "message",
        "attachments": [{
            "contentType": "application/vnd.microsoft.card.adaptive",
            "contentUrl": null,
            "content": {
                "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
                "type": "AdaptiveCard",
                "version": "1.2",
                "body": [{"type": "RichTextBlock", "inlines": [text_run]}],
            },
        }],
    })
}

/// Slack reads `<…>` as a mention or a link.
fn escape_for_slack(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}

/// A backtick would end the span, so each becomes an apostrophe.
fn code_span(line: &str) -> String {
    let text = break_mentions_and_links(line).replace('`', "'");
    format!("`{text}`")
}

/// Puts a zero-width space into `@name`, `<!channel>`, `<users/all>`, `[words](url)`, `scheme:url`,
/// `example.com`, and the `{{DATE(…)}}` of an Adaptive Card.
fn break_mentions_and_links(text: &str) -> String {
    let mut broken = String::new();
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        broken.push(character);
        let starts_markup = matches!(character, '@' | '<' | ']' | ':' | '.' | '{');
        let ends_word = characters.peek().is_none_or(|next| *next == ' ');
        if starts_markup && !ends_word {
            broken.push(ZERO_WIDTH_SPACE);
        }
    }
    broken
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each chat format, with the path of the text that its tool shows.
    const SHOWN_TEXTS: [(Format, &str); 6] = [
        (Format::Slack, "/text"),
        (Format::Slack, "/blocks/0/text/text"),
        (Format::Mattermost, "/text"),
        (Format::Discord, "/content"),
        (Format::GoogleChat, "/text"),
        (
            Format::Teams,
            "/attachments/0/content/body/0/inlines/0/text",
        ),
    ];

    fn shown(format: Format, path: &str, text: &str) -> String {
        let content = Content {
            kind: "todo.ready".into(),
            text,
            reason: "created",
            endpoint: "build",
            details: &Map::new(),
            created_at: Time(0),
        };
        let body: Value = serde_json::from_str(&format.body(&content)).unwrap();
        body.pointer(path).unwrap().as_str().unwrap().into()
    }

    #[test]
    fn no_mention_or_link_stays_whole() {
        let triggers = [
            "@everyone",
            "@channel",
            "<!channel>",
            "<@U123>",
            "<#123>",
            "<users/all>",
            "<at>Ann</at>",
            "[safe](x)",
            "https://x",
            "mailto:ann",
            "www.example",
            "{{DATE(",
        ];
        for (format, path) in SHOWN_TEXTS {
            for trigger in triggers {
                let text = shown(format, path, &format!("a\n{trigger} b"));
                assert!(!text.contains(trigger), "{format}: {text}");
                assert!(!text.contains('\n'), "{format}: {text}");
            }
        }
    }

    #[test]
    fn text_cannot_leave_its_code_span() {
        let text = shown(Format::Discord, "/content", "a` **bold** ```b");
        assert_eq!(text, "`a' **bold** '''b`");
    }

    #[test]
    fn an_ordinary_sentence_is_unchanged() {
        let sentence = "Todo td_1 is ready (created): Größe 値. Done.";
        assert_eq!(shown(Format::Slack, "/text", sentence), sentence);
    }

    #[test]
    fn the_longest_text_fits_the_tightest_limits() {
        for piece in ["&", "<", "@", "😀", "e\u{301}\u{301}\u{301}\u{301}"] {
            let text = piece.repeat(5000);
            let slack = shown(Format::Slack, "/blocks/0/text/text", &text);
            assert!(slack.encode_utf16().count() <= 3000, "{piece}");
            let discord = shown(Format::Discord, "/content", &text);
            assert!(discord.encode_utf16().count() <= 2000, "{piece}");
        }
    }
}
