//! An attempt's log: its end, for a story, and all of it on a page of its own.

use askama::{Template, filters::HtmlSafe};

use super::{
    form,
    visit::{Page, Visit},
};
use crate::{
    api::routes,
    base::{Result, TodoId, text::spell_out_hidden},
    todos::{
        Detail, GetTodo, PayloadOptions,
        runs::{GetLogs, Logs},
    },
};

const TAIL_BYTES: i64 = 4 << 10;

#[derive(Template)]
#[template(path = "log_text.html")]
pub struct LogText {
    text: String,
    is_finished: bool,
}

impl HtmlSafe for LogText {}

impl LogText {
    fn new(logs: &Logs) -> Self {
        Self {
            text: spell_out_hidden(&logs.text),
            is_finished: logs.finished,
        }
    }

    /// The last lines of an attempt's log, unless it has none.
    pub async fn tail(visit: &Visit, todo: &TodoId, attempt: i64) -> Result<Option<Self>> {
        let request = GetLogs {
            id: todo.clone(),
            attempt: Some(attempt),
            offset: None,
            tail: Some(TAIL_BYTES),
        };
        let mut logs = visit.call_on(routes::GET_LOGS, todo, request).await?;
        if logs.text.is_empty() {
            return Ok(None);
        }
        if logs.next_offset > TAIL_BYTES {
            logs.text.insert(0, '…');
        }
        Ok(Some(Self::new(&logs)))
    }
}

#[derive(Template)]
#[template(path = "log.html")]
struct LogPage<'a> {
    visit: &'a Visit,
    detail: Detail,
    /// The seq of the attempt that is shown, or 0 if there has been none.
    shown_seq: i64,
    log: LogText,
}

pub async fn show(visit: Visit) -> Page {
    let id: TodoId = visit.path_parameter.clone().into();
    let request = GetLogs {
        id: id.clone(),
        attempt: form::number("attempt", visit.fields.one("attempt"))?,
        offset: None,
        tail: None,
    };
    let logs = visit.call(routes::GET_LOGS, request).await?;
    let request = GetTodo {
        id,
        attempts_limit: None,
        payload: PayloadOptions::default(),
    };
    let detail = visit.call(routes::GET_TODO, request).await?;
    visit.render(&LogPage {
        visit: &visit,
        detail,
        shown_seq: logs.attempt.unwrap_or(0),
        log: LogText::new(&logs),
    })
}
