//! How a command ends when it does not succeed.

use std::{fmt::Display, process::ExitCode};

use clap::{
    CommandFactory, Parser,
    error::{ContextKind, ErrorKind},
};

use super::{Cli, Global, out};
use crate::{base::Error, client::ClientError};

pub type Outcome<T = ()> = Result<T, Failure>;

#[derive(Debug)]
pub enum Failure {
    /// The server said no, or something on this machine did.
    Refused(Error),
    Usage(String),
    NoTodo,
    Unreachable(String),
    /// A check found something, and has already printed it.
    Found,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

impl From<ClientError> for Failure {
    fn from(error: ClientError) -> Self {
        match error {
            ClientError::Refused(error) => Self::Refused(error),
            ClientError::Usage(message) => Self::Usage(message),
            ClientError::Unreachable(message) => Self::Unreachable(message),
        }
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Refused(error) if error.code == crate::base::Code::InvalidArgument => {
                f.write_str(&error.message())
            }
            Self::Refused(error) => error.fmt(f),
            Self::Usage(message) | Self::Unreachable(message) => f.write_str(message),
            Self::NoTodo | Self::Found => Ok(()),
        }
    }
}

impl Failure {
    pub fn refused(why: impl Display) -> Self {
        Self::Refused(Error::invalid(why.to_string()))
    }

    /// For an argument that the server's own parser refuses, before any request is made.
    pub fn usage(error: Error) -> Self {
        Self::Usage(error.message())
    }

    pub fn report(self, global: Global) -> ExitCode {
        if let (Self::Refused(error), true) = (&self, global.json) {
            out::json(error);
        }
        if !matches!(self, Self::NoTodo | Self::Found) {
            out::warn(&format!("error: {self}"));
        }
        ExitCode::from(match self {
            Self::Refused(_) | Self::Found => 1,
            Self::Usage(_) => 2,
            Self::NoTodo => 3,
            Self::Unreachable(_) => 4,
        })
    }
}

/// Parses, or exits. clap names a bad setting by its flag, though it may have come from a variable.
pub(super) fn parse_arguments() -> Cli {
    Cli::try_parse().unwrap_or_else(|error| {
        let _ = error.print();
        let named = error
            .get(ContextKind::InvalidArg)
            .map(ToString::to_string)
            .unwrap_or_default();
        let is_named = |setting: &&clap::Arg| {
            setting
                .get_long()
                .is_some_and(|flag| named.contains(&format!("--{flag} <")))
        };
        let cli = Cli::command();
        let settings = cli
            .find_subcommand("serve")
            .into_iter()
            .flat_map(clap::Command::get_arguments);
        for variable in settings
            .filter(is_named)
            .filter_map(clap::Arg::get_env)
            .filter(|_| error.kind() != ErrorKind::UnknownArgument)
        {
            out::warn(&format!(
                "This setting is also the variable {}.",
                variable.display()
            ));
        }
        std::process::exit(error.exit_code())
    })
}
