//! Tables, lists of facts, and the forms in which values are shown.

use comfy_table::{Table, presets};
use serde::Serialize;

use super::{pretty::pretty, streams::print};
use crate::base::{
    Time,
    text::{is_unprintable, one_line},
};

const LONGEST_LINE: usize = 400;

/// A stranger's text on one line.
pub fn line(text: &str) -> String {
    one_line(text, LONGEST_LINE)
}

/// A stranger's text with each line indented, so that none can pass for a line of ours.
pub fn block(text: &str) -> String {
    let lines: Vec<_> = text.lines().map(|line| format!("    {line}")).collect();
    lines.join("\n")
}

pub fn json(value: &impl Serialize) {
    print(&pretty(value));
}

/// Prints columns under a header, or `when_empty` if there is no row.
pub fn table<const N: usize>(
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
    when_empty: &str,
) {
    let mut rows: Vec<_> = rows.into_iter().collect();
    if rows.is_empty() {
        print(when_empty);
        return;
    }
    rows.insert(0, header.map(String::from));
    print(&columns(rows));
}

/// Prints labels and their values, aligned. A label whose value is empty is left out.
pub fn facts<'a>(facts: impl IntoIterator<Item = (&'a str, String)>) {
    let mut rows = Vec::new();
    for (label, value) in facts {
        if !value.is_empty() {
            rows.push([format!("  {label}"), value]);
        }
    }
    print(&columns(rows));
}

fn columns<const N: usize>(rows: Vec<[String; N]>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING);
    for row in rows {
        table.add_row(row.map(|cell| cell.replace(is_unprintable, " ")));
    }
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    table.trim_fmt()
}

/// A time as `4m ago` or `in 2d`.
pub fn when(at: Time) -> String {
    let now = Time::from(jiff::Timestamp::now());
    if at > now {
        format!("in {}", at.since(now).rounded())
    } else {
        format!("{} ago", now.since(at).rounded())
    }
}

pub fn or_blank(value: Option<impl ToString>) -> String {
    match value {
        Some(value) => value.to_string(),
        None => String::new(),
    }
}

/// Quotes one word of a command, so that the command can be pasted into a shell.
pub fn shell_word(text: &str) -> String {
    shlex::try_quote(text).unwrap_or_default().into_owned()
}
