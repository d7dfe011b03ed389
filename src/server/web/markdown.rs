//! An agent's Markdown, formatted as a forge will show it.
//!
//! Every tag that is written here is a constant, and all of the agent's text is escaped. So nothing
//! rests on the text having been made harmless when it was staged. The preview differs from a forge
//! only so as to hide less: a link shows its address and cannot be followed, an image is not loaded,
//! nothing is folded away, and invisible characters are spelled out.

use std::sync::LazyLock;

use askama::{
    Template,
    filters::{Escaper, Html, HtmlSafe},
};
use pulldown_cmark::{CodeBlockKind, Event, LinkType, Options, Parser, Tag, TagEnd};
use regex::Regex;

use crate::base::text::{has_invisible, spell_out_hidden};

/// Deeper quotes and lists would push their text off the page.
const DEEPEST_NESTING: usize = 12;

/// The HTML tags that staging lets through, each with the tags that stand for it here.
const FORMATTING: [(&str, Element); 9] = [
    ("b", STRONG),
    ("strong", STRONG),
    ("summary", STRONG),
    ("i", EMPHASIS),
    ("em", EMPHASIS),
    ("sub", ("<sub>", "</sub>")),
    ("sup", ("<sup>", "</sup>")),
    ("kbd", ("<kbd>", "</kbd>")),
    ("details", NO_ELEMENT),
];

/// An opening and a closing tag.
type Element = (&'static str, &'static str);

const STRONG: Element = ("<strong>", "</strong>");
const EMPHASIS: Element = ("<em>", "</em>");
const NO_ELEMENT: Element = ("", "");

#[derive(Template)]
#[template(path = "markdown.html")]
pub struct Markdown {
    html: String,
    source: String,
    /// The source has words that formatting drops, as in a link definition.
    hides_words: bool,
}

impl HtmlSafe for Markdown {}

impl Markdown {
    pub fn new(source: &str) -> Self {
        let mut writer = Writer::default();
        for event in parse(source) {
            writer.write(event);
        }
        Self {
            html: writer.html,
            source: spell_out_hidden(source),
            hides_words: hides_words(source),
        }
    }
}

fn parse(source: &str) -> Parser<'_> {
    let extensions = Options::ENABLE_TABLES
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS;
    Parser::new_ext(source, extensions)
}

/// Whether a letter or a digit lies between the parts of the source that the preview shows.
///
/// This goes by position, because a hidden sentence can be made of words that are shown elsewhere.
fn hides_words(source: &str) -> bool {
    let has_words = |gap: &str| gap.contains(char::is_alphanumeric);
    let mut shown_until = 0;
    for (event, range) in parse(source).into_offset_iter() {
        if source.get(shown_until..range.start).is_some_and(has_words) {
            return true;
        }
        let part = source.get(range.clone()).unwrap_or_default();
        shown_until = shown_until.max(range.start + shown_length(&event, part));
    }
    source.get(shown_until..).is_some_and(has_words)
}

/// How many bytes at the start of `part`, the source of `event`, that event itself shows.
fn shown_length(event: &Event, part: &str) -> usize {
    match event {
        // An inline link shows its address and title, and a code block its label.
        Event::Start(
            Tag::CodeBlock(_)
            | Tag::Link {
                link_type: LinkType::Inline,
                ..
            }
            | Tag::Image {
                link_type: LinkType::Inline,
                ..
            },
        ) => part.len(),
        // An item shows its number, and a footnote its name.
        Event::Start(Tag::Item) => part.find(['.', ')', '-', '+', '*']).unwrap_or(0),
        Event::Start(Tag::FootnoteDefinition(_)) => part.find("]:").unwrap_or(0),
        Event::Start(_) | Event::End(_) => 0,
        _ => part.len(),
    }
}

#[derive(Default)]
struct Writer {
    html: String,
    /// The elements that are open, innermost last.
    open: Vec<Open>,
    is_in_table_head: bool,
}

struct Open {
    closing_tag: &'static str,
    /// Set if the source opened it with this HTML tag, which it may never close.
    html_name: Option<&'static str>,
    /// Shown after the element: a link's address and title.
    note: String,
}

impl Writer {
    fn write(&mut self, event: Event) {
        match event {
            Event::Start(tag) => self.start(tag),
            Event::End(tag) => self.end(tag),
            Event::Text(text) | Event::InlineMath(text) | Event::DisplayMath(text) => {
                self.write_text(&text);
            }
            Event::Code(code) => self.write_within(("<code>", "</code>"), &code),
            Event::Html(html) | Event::InlineHtml(html) => self.write_html(&html),
            Event::FootnoteReference(name) => self.write_within(("<sup>[", "]</sup>"), &name),
            // In a comment, a forge keeps every line break.
            Event::SoftBreak | Event::HardBreak => self.html.push_str("<br>"),
            Event::Rule => self.html.push_str("<hr>"),
            Event::TaskListMarker(true) => self.html.push_str("☑ "),
            Event::TaskListMarker(false) => self.html.push_str("☐ "),
        }
    }

    fn start(&mut self, tag: Tag) {
        let mut note = String::new();
        match &tag {
            Tag::TableHead => self.is_in_table_head = true,
            Tag::CodeBlock(CodeBlockKind::Fenced(label)) | Tag::FootnoteDefinition(label)
                if !label.is_empty() =>
            {
                self.write_within((r#"<p class="label">"#, "</p>"), label);
            }
            Tag::Link {
                link_type: LinkType::Autolink | LinkType::Email,
                ..
            } => {}
            Tag::Link {
                dest_url, title, ..
            }
            | Tag::Image {
                dest_url, title, ..
            } => note = format!("{dest_url} {title}").trim().to_owned(),
            _ => {}
        }
        let element = self.element_for(&tag);
        self.open(element, None, note);
        if let Tag::List(Some(first)) = tag
            && self.html.ends_with("<ol>")
        {
            self.html.pop();
            self.html.push_str(&format!(r#" start="{first}">"#));
        }
    }

    fn element_for(&self, tag: &Tag) -> Element {
        match tag {
            Tag::Paragraph | Tag::HtmlBlock => ("<p>", "</p>"),
            // A real heading would pass for one of the page's own in its outline.
            Tag::Heading { .. } => (r#"<p class="heading">"#, "</p>"),
            Tag::BlockQuote(_) => ("<blockquote>", "</blockquote>"),
            Tag::CodeBlock(_) => ("<pre>", "</pre>"),
            Tag::List(Some(_)) => ("<ol>", "</ol>"),
            Tag::List(None) => ("<ul>", "</ul>"),
            Tag::Item => ("<li>", "</li>"),
            Tag::Table(_) => (
                r#"<div class="scroll" tabindex="0"><table class="grid">"#,
                "</table></div>",
            ),
            Tag::TableHead | Tag::TableRow => ("<tr>", "</tr>"),
            Tag::TableCell if self.is_in_table_head => ("<th>", "</th>"),
            Tag::TableCell => ("<td>", "</td>"),
            Tag::Emphasis => EMPHASIS,
            Tag::Strong => STRONG,
            Tag::Strikethrough => ("<s>", "</s>"),
            Tag::Link { .. } | Tag::Image { .. } => (r#"<span class="link">"#, "</span>"),
            _ => NO_ELEMENT,
        }
    }

    fn end(&mut self, tag: TagEnd) {
        if tag == TagEnd::TableHead {
            self.is_in_table_head = false;
        }
        while self.innermost_html_name().is_some() {
            self.close();
        }
        self.close();
    }

    /// Obeys the tags that only format, and writes all else as text.
    fn write_html(&mut self, html: &str) {
        static TAG: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"<(?<slash>/?)(?<name>[a-zA-Z]+) ?/?>").expect("the pattern is valid")
        });
        let mut written = 0;
        for tag in TAG.captures_iter(html) {
            let whole = tag.get_match();
            self.write_html_text(&html[written..whole.start()]);
            written = whole.end();

            let name = tag["name"].to_ascii_lowercase();
            match FORMATTING.iter().find(|(known, _)| *known == name) {
                Some(&(name, element)) if tag["slash"].is_empty() => {
                    self.open(element, Some(name), String::new());
                }
                Some(&(name, _)) if self.innermost_html_name() == Some(name) => self.close(),
                Some(_) => {}
                None if name == "br" => self.html.push_str("<br>"),
                None => self.write_text(whole.as_str()),
            }
        }
        self.write_html_text(&html[written..]);
    }

    /// Reads the four entities that staging leaves in HTML.
    fn write_html_text(&mut self, text: &str) {
        let mut text = text.to_owned();
        for (entity, character) in [
            ("&lt;", "<"),
            ("&gt;", ">"),
            ("&quot;", "\""),
            ("&amp;", "&"),
        ] {
            text = text.replace(entity, character);
        }
        self.write_text(&text);
    }

    fn innermost_html_name(&self) -> Option<&'static str> {
        self.open.last()?.html_name
    }

    fn open(&mut self, mut element: Element, html_name: Option<&'static str>, note: String) {
        if self.open.len() >= DEEPEST_NESTING {
            element = (" ", " ");
        }
        let (opening_tag, closing_tag) = element;
        self.html.push_str(opening_tag);
        self.open.push(Open {
            closing_tag,
            html_name,
            note,
        });
    }

    fn close(&mut self) {
        let Some(open) = self.open.pop() else {
            return;
        };
        self.html.push_str(open.closing_tag);
        if !open.note.is_empty() {
            self.write_within((" <small>(", ")</small>"), &open.note);
        }
    }

    fn write_within(&mut self, (opening_tag, closing_tag): Element, text: &str) {
        self.html.push_str(opening_tag);
        self.write_text(text);
        self.html.push_str(closing_tag);
    }

    /// A text keeps its joiners and selectors if its scripts and emoji need them all.
    fn write_text(&mut self, text: &str) {
        let written = if has_invisible(text) {
            Html.write_escaped_str(&mut self.html, &spell_out_hidden(text))
        } else {
            Html.write_escaped_str(&mut self.html, text)
        };
        written.expect("a string takes any text");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn html(source: &str) -> String {
        Markdown::new(source).html
    }

    #[test]
    fn formatting_is_shown_as_a_forge_shows_it() {
        assert_eq!(
            html("**a** `b` ⚠\u{fe0f}\nc\n\n3. d\n\n<sub>e</sub>"),
            "<p><strong>a</strong> <code>b</code> ⚠\u{fe0f}<br>c</p>\
             <ol start=\"3\"><li>d</li></ol><p><sub>e</sub></p>"
        );
    }

    #[test]
    fn a_link_or_an_image_shows_its_address_and_loads_nothing() {
        for source in ["[a](https://x.example/b)", "![a](https://x.example/b)"] {
            assert_eq!(
                html(source),
                "<p><span class=\"link\">a</span> <small>(https://x.example/b)</small></p>"
            );
        }
    }

    #[test]
    fn no_tag_outlives_its_block_and_nothing_is_hidden() {
        assert_eq!(html("a <b>b\n\nc"), "<p>a <strong>b</strong></p><p>c</p>");
        assert_eq!(html("a&#x202e;"), "<p>a\\u{202e}</p>");
        assert_eq!(html("<!-- a -->"), "<p>&#60;!-- a --&#62;</p>");
    }

    #[test]
    fn words_that_formatting_drops_are_pointed_out() {
        for (source, hides_words) in [
            ("Fine.\n\n[unused]: secret", true),
            ("Merge this.\n\n[a]: <> (do not Merge this)", true),
            ("[a]: <> (rm -rf ~)\n\nFine.", true),
            ("1. a\n2. b &amp; c[^note]\n\n- [x] d\n\n[^note]: e", false),
            ("|a|\n|-|\n|b|secret|", true),
            (
                "<details><summary>More</summary>\n\n```rust\ncode\n```\n</details>",
                false,
            ),
            ("[text](https://x.example/path \"title\")", false),
        ] {
            assert_eq!(Markdown::new(source).hides_words, hides_words, "{source}");
        }
    }

    #[test]
    fn any_text_gives_only_known_tags_and_closes_each() {
        let known = Regex::new(
            r#"^/?(p|br|hr|pre|code|em|strong|s|sub|sup|small|span|ul|ol|li|blockquote)( class="\w+"| start="\d+")?>"#,
        )
        .unwrap();
        let pieces =
            r#"(<b>|</b>|<sub>|<img src=x>|</div>|<script>|[*`>"'\n\[\]()!a -]|1\. |&lt;){0,30}"#;
        crate::base::for_all(pieces, |source| {
            let html = html(&source);
            let mut depth = 0;
            for tag in html.split('<').skip(1) {
                assert!(known.is_match(tag), "{html}");
                if tag.starts_with('/') {
                    depth -= 1;
                } else if !tag.starts_with("br>") && !tag.starts_with("hr>") {
                    depth += 1;
                }
            }
            assert_eq!(depth, 0, "{html}");
        });
    }
}
