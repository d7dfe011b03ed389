//! A child's output: shown as harmless text, with only its end kept.

use std::{
    io::{self, PipeReader, PipeWriter, Read},
    sync::{Arc, LazyLock, Mutex},
    time::Duration,
};

use regex::Regex;
use tokio::{task::JoinSet, time::timeout};

use crate::{
    base::{Secret, text::is_unprintable},
    todos::LONGEST_SUMMARY,
};

const LONGEST_LINE: usize = 64 << 10;
/// What is still in the pipes after the child has gone gets this long to be shown.
const DRAIN_TIME: Duration = Duration::from_secs(5);

static COLOUR_OR_MOVE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\x1b\[[0-?]*[ -/]*[@-~]").expect("this is a pattern"));

#[derive(Default)]
pub struct Output {
    end: Arc<Mutex<String>>,
    relays: JoinSet<()>,
}

impl Output {
    /// A pipe whose lines go to `show`, each behind `label`. It has a thread of its own, so a stalled
    /// terminal holds up the child and not the heartbeats.
    pub fn pipe(
        &mut self,
        label: String,
        token: &Secret,
        show: fn(&str),
    ) -> io::Result<PipeWriter> {
        let ((reader, writer), end, token) = (io::pipe()?, self.end.clone(), token.clone());
        self.relays.spawn_blocking(move || {
            whole_lines(reader, |text| {
                let text = text
                    .replace(token.expose(), "[todo token]")
                    .replace("\r\n", "\n");
                let text = COLOUR_OR_MOVE.replace_all(&text, "");
                let mut end = end.lock().unwrap();
                *end = last(
                    &(end.clone() + last(&text, LONGEST_SUMMARY)),
                    LONGEST_SUMMARY,
                )
                .into();
                drop(end);
                let lines = text.strip_suffix('\n').unwrap_or(&text);
                show(&format!(
                    "{label}{}",
                    lines.replace('\n', &format!("\n{label}"))
                ));
            });
        });
        Ok(writer)
    }

    /// The end of all that was written.
    pub async fn end(self) -> String {
        let _ = timeout(DRAIN_TIME, self.relays.join_all()).await;
        self.end
            .lock()
            .unwrap()
            .replace(|c| is_unprintable(c) && c != '\n', " ")
            .trim()
            .into()
    }
}

/// At most `bytes` from the end.
pub fn last(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

/// Hands on text as soon as it ends a line, or is too long to wait for that.
fn whole_lines(mut reader: PipeReader, mut take: impl FnMut(&str)) {
    let (mut decoder, mut bytes, mut text) = (
        encoding_rs::UTF_8.new_decoder(),
        vec![0; LONGEST_LINE],
        String::new(),
    );
    loop {
        let count = match reader.read(&mut bytes) {
            Err(e) if e.kind() == io::ErrorKind::Interrupted => continue,
            read => read.unwrap_or(0),
        };
        text.reserve(decoder.max_utf8_buffer_length(count).unwrap_or_default());
        let _ = decoder.decode_to_string(&bytes[..count], &mut text, count == 0);
        let ready = match text.rfind('\n') {
            Some(at) => at + 1,
            None if count == 0 || text.len() >= LONGEST_LINE => text.len(),
            None => 0,
        };
        if ready > 0 {
            take(text.drain(..ready).as_str());
        }
        if count == 0 {
            return;
        }
    }
}
