//! The ways in which a command can fail, and the exit code of each.

use std::fmt;

use crate::{
    base::{Code, Error},
    client::ClientError,
};

pub const EXIT_CODES: &str =
    "Exit codes: 0 done, 1 refused, 2 usage, 3 no todo to claim, 4 server unreachable.";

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

impl Failure {
    pub fn refused(cause: impl fmt::Display) -> Self {
        Self::Refused(Error::invalid(cause.to_string()))
    }

    /// For an argument that the server's own parser refuses, before any request is made.
    pub fn usage(error: Error) -> Self {
        Self::Usage(error.message())
    }

    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Refused(_) | Self::Found => 1,
            Self::Usage(_) => 2,
            Self::NoTodo => 3,
            Self::Unreachable(_) => 4,
        }
    }

    /// Whether the command has already said all that there is to say.
    pub fn is_silent(&self) -> bool {
        matches!(self, Self::NoTodo | Self::Found)
    }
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

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            // This code would add nothing to its message.
            Self::Refused(error) if error.code == Code::InvalidArgument => {
                f.write_str(&error.message())
            }
            Self::Refused(error) => error.fmt(f),
            Self::Usage(message) | Self::Unreachable(message) => f.write_str(message),
            Self::NoTodo | Self::Found => Ok(()),
        }
    }
}
