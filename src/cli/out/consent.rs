//! Asking before something is destroyed.

use std::io::{self, IsTerminal};

use super::streams::write_stderr;
use crate::cli::failure::{Failure, Outcome};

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
        write_stderr(&format!("{question} [y/N] "));
        let mut answer = String::new();
        // An answer that cannot be read stays empty, which means no.
        let _ = io::stdin().read_line(&mut answer);
        match answer.trim().to_lowercase().as_str() {
            "y" | "yes" => Ok(()),
            _ => Err(Failure::refused("nothing was changed")),
        }
    }
}
