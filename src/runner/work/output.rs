//! A command's output. It is shown without its token and its colours, and its end is kept for the
//! attempt's summary.

use std::{
    sync::{Arc, LazyLock, Mutex, PoisonError},
    time::Duration,
};

use regex::Regex;
use tokio::{
    io::{AsyncRead, AsyncReadExt},
    task::JoinSet,
    time::timeout,
};

use crate::{
    base::{Secret, text::is_unprintable},
    runner::console::Stream,
    todos::LONGEST_SUMMARY,
};

const READ_SIZE: usize = 64 << 10;
/// A line is kept back until its end has come, so that no other line can break into it. Past this
/// size it is passed on in pieces, to bound the memory that it takes.
const LONGEST_BUFFERED_LINE: usize = 1 << 20;
/// The end of an unfinished line stays behind, since it may be the start of a token or a colour.
const OVERLAP: usize = 256;

static COLOUR_OR_CURSOR_MOVE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\x1b\[[0-?]*[ -/]*[@-~]").expect("the pattern is valid"));

pub struct Output {
    todo_token: Secret,
    summary: Arc<Summary>,
    relays: JoinSet<()>,
}

impl Output {
    pub fn new(todo_token: Secret) -> Self {
        Self {
            todo_token,
            summary: Arc::default(),
            relays: JoinSet::new(),
        }
    }

    /// Starts to copy `pipe` to `stream`, with `label` before each line.
    pub fn relay(
        &mut self,
        mut pipe: impl AsyncRead + Send + Unpin + 'static,
        stream: &Stream,
        label: &str,
    ) {
        let mut lines = LineBuffer::new(self.todo_token.clone());
        let summary = self.summary.clone();
        let stream = stream.clone();
        let label = label.to_owned();
        self.relays.spawn(async move {
            let mut bytes = vec![0; READ_SIZE];
            while let Ok(count @ 1..) = pipe.read(&mut bytes).await {
                let text = lines.push(&bytes[..count]);
                if !text.is_empty() {
                    summary.push(&text);
                    stream.write(&label, text).await;
                }
            }
            let mut last_line = lines.finish();
            if !last_line.is_empty() {
                summary.push(&last_line);
                last_line.push('\n');
                stream.write(&label, last_line).await;
            }
        });
    }

    /// Waits up to `drain_time` for the pipes to end, and returns the end of all that was written.
    pub async fn finish(self, drain_time: Duration) -> String {
        let _ = timeout(drain_time, self.relays.join_all()).await;
        self.summary.text()
    }
}

/// The end of what both pipes have carried.
#[derive(Default)]
struct Summary(Mutex<String>);

impl Summary {
    fn push(&self, text: &str) {
        let mut summary = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        summary.push_str(tail(text, LONGEST_SUMMARY));
        *summary = tail(&summary, LONGEST_SUMMARY).to_owned();
    }

    fn text(&self) -> String {
        let summary = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let printable = summary.replace(|c| is_unprintable(c) && c != '\n', " ");
        printable.trim().to_owned()
    }
}

/// At most `bytes` from the end of `text`.
pub fn tail(text: &str, bytes: usize) -> &str {
    let start = text.ceil_char_boundary(text.len().saturating_sub(bytes));
    &text[start..]
}

/// Turns the bytes of one pipe into clean text.
struct LineBuffer {
    todo_token: Secret,
    decoder: encoding_rs::Decoder,
    /// The line whose end has not come yet.
    unfinished: String,
}

impl LineBuffer {
    fn new(todo_token: Secret) -> Self {
        Self {
            todo_token,
            decoder: encoding_rs::UTF_8.new_decoder(),
            unfinished: String::new(),
        }
    }

    /// Returns the text that is ready to be shown: whole lines, or a piece of a very long one.
    fn push(&mut self, bytes: &[u8]) -> String {
        self.reserve_for(bytes.len());
        let _ = self
            .decoder
            .decode_to_string(bytes, &mut self.unfinished, false);
        if let Some(last_break) = self.unfinished.rfind('\n') {
            let lines: String = self.unfinished.drain(..=last_break).collect();
            return self.clean(&lines);
        }
        if self.unfinished.len() < LONGEST_BUFFERED_LINE {
            return String::new();
        }
        let mut piece = self.clean(&self.unfinished);
        let overlap = tail(&piece, OVERLAP).len();
        self.unfinished = piece.split_off(piece.len() - overlap);
        piece
    }

    /// Returns the last line, if the output did not end with a line break.
    fn finish(mut self) -> String {
        self.reserve_for(0);
        let _ = self
            .decoder
            .decode_to_string(&[], &mut self.unfinished, true);
        self.clean(&self.unfinished)
    }

    /// The decoder writes only into room that the string has already.
    fn reserve_for(&mut self, bytes: usize) {
        let most = self.decoder.max_utf8_buffer_length(bytes);
        self.unfinished.reserve(most.unwrap_or_default());
    }

    /// Colours go first, because one in the middle of the token would hide it from the search.
    fn clean(&self, text: &str) -> String {
        COLOUR_OR_CURSOR_MOVE
            .replace_all(text, "")
            .replace(self.todo_token.expose(), "[todo token]")
            .replace("\r\n", "\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn buffer() -> LineBuffer {
        LineBuffer::new(Secret::from("sbt_secret".to_owned()))
    }

    #[test]
    fn a_line_waits_for_its_end_even_within_a_character() {
        let mut lines = buffer();
        assert_eq!(lines.push(b"one\r\n\xe2\x82"), "one\n");
        assert_eq!(lines.push(b"\xac\nlast"), "€\n");
        assert_eq!(lines.finish(), "last");
    }

    #[test]
    fn a_token_is_hidden_where_a_very_long_line_is_cut_into_pieces() {
        let mut lines = buffer();
        let filler = "x".repeat(LONGEST_BUFFERED_LINE);
        let first = lines.push(format!("{filler}sbt_sec").as_bytes());
        let second = lines.push(b"ret\n");
        assert!(!first.is_empty());
        assert!(first + &second == filler + "[todo token]\n");
    }

    #[test]
    fn a_colour_does_not_shield_the_token() {
        assert_eq!(
            buffer().push(b"\x1b[31msbt_\x1b[0msecret\n"),
            "[todo token]\n"
        );
    }
}
