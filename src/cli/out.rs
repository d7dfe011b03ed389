//! Everything that the CLI prints or asks passes here, so that no stranger's text can steer the terminal.

use std::io::{self, IsTerminal, Write};

use serde::Serialize;

use super::{Failure, Outcome};
use crate::base::{
    Time,
    text::{is_unprintable, one_line},
};

/// Prints a line. Put a stranger's text through [`line`] or [`block`] first, or it could forge lines of ours.
macro_rules! say {
    ($($format:tt)*) => { $crate::cli::out::print(&format!($($format)*)) };
}

pub(super) use say;

fn printable(text: &str) -> String {
    text.replace(|c| is_unprintable(c) && c != '\n' && c != '\t', " ")
}

/// A closed pipe, as after `| head`, is no error.
pub fn print(text: &str) {
    let _ = writeln!(io::stdout(), "{}", printable(text));
}

pub fn warn(text: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(text));
}

pub fn warning(text: impl std::fmt::Display) {
    warn(&format!("Warning: {text}"));
}

pub fn line(text: &str) -> String {
    one_line(text, 400)
}

/// Several lines, each indented.
pub fn block(text: &str) -> String {
    text.lines()
        .map(|line| format!("    {line}"))
        .collect::<Vec<_>>()
        .join("\n")
}

pub use super::pretty::pretty;

pub fn json(value: &impl Serialize) {
    print(&pretty(value));
}

/// Columns under a header; `when_empty` in their place if there is no row.
pub fn table<const N: usize>(
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
    when_empty: &str,
) {
    let rows: Vec<_> = rows.into_iter().collect();
    if rows.is_empty() {
        return print(when_empty);
    }
    print(&columns(
        std::iter::once(header.map(String::from)).chain(rows),
    ));
}

/// Labels and their values, aligned. Those with no value are left out.
pub fn facts<'a>(facts: impl IntoIterator<Item = (&'a str, String)>) {
    print(&columns(
        facts
            .into_iter()
            .filter(|(_, value)| !value.is_empty())
            .map(|(label, value)| [format!("  {label}"), value]),
    ));
}

fn columns<const N: usize>(rows: impl Iterator<Item = [String; N]>) -> String {
    let mut table = comfy_table::Table::new();
    table
        .load_style(comfy_table::presets::NOTHING)
        .add_rows(rows.map(|row| row.map(|cell| cell.replace(is_unprintable, " "))));
    table
        .column_iter_mut()
        .for_each(|column| _ = column.set_padding((0, 2)));
    table.trim_fmt()
}

/// `4m ago` or `in 2d`.
pub fn when(at: Time) -> String {
    match Time::from(jiff::Timestamp::now()) {
        now if at > now => format!("in {}", at.since(now).rounded()),
        now => format!("{} ago", now.since(at).rounded()),
    }
}

/// The value, or nothing.
pub fn or_blank(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// One word of a command that can be pasted.
pub fn shell_word(text: &str) -> String {
    shlex::try_quote(text).map(Into::into).unwrap_or_default()
}

#[derive(Debug, Clone, Copy, clap::Args)]
pub struct Consent {
    /// Do not ask first
    #[arg(short, long)]
    pub yes: bool,
}

impl Consent {
    /// Asks on a terminal. Anywhere else only `-y` will do.
    pub fn ask(self, question: &str) -> Outcome {
        if self.yes {
            return Ok(());
        }
        if !io::stdin().is_terminal() {
            return Err(Failure::Usage(format!(
                "{question} There is no terminal to ask on; add -y to go ahead"
            )));
        }
        let _ = write!(io::stderr(), "{} [y/N] ", printable(question));
        let answer = io::stdin()
            .lines()
            .next()
            .and_then(Result::ok)
            .unwrap_or_default();
        match answer.trim().to_lowercase().as_str() {
            "y" | "yes" => Ok(()),
            _ => Err(Failure::refused("nothing was changed")),
        }
    }
}
