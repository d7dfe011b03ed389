//! What `work` is asked to do.

use std::ffi::OsString;

use crate::{base::Span, todos::ClaimOptions};

pub struct Options {
    /// The program and its arguments.
    pub command: Vec<OsString>,
    pub queue: Option<String>,
    pub mode: Mode,
    /// How many commands may run at once.
    pub concurrency: u16,
    /// The longest that a command may run.
    pub timeout: Span,
    pub claim: ClaimOptions,
    /// Secrets of a server on this machine. No variable that holds one is passed to a command.
    pub server_secrets: Vec<String>,
}

/// When `work` stops.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// After one todo.
    Once,
    /// When no todo is ready.
    Drain,
    /// On a signal.
    Service,
}

impl Options {
    pub(super) fn slots(&self) -> u16 {
        match self.mode {
            Mode::Once => 1,
            Mode::Drain | Mode::Service => self.concurrency,
        }
    }
}
