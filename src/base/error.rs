//! The one error type: a code to branch on, and a sentence that names the cause and the fix.

use std::fmt::Display;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Code {
    InvalidArgument,
    Invalid,
    InvalidRule,
    InvalidExpression,
    InvalidParams,
    TooManyRules,
    ForbiddenFunction,
    ReplayTargetRequired,
    Unauthorized,
    Forbidden,
    ForbiddenSourceType,
    CeilingExceeded,
    NotFound,
    RuleNotFound,
    MethodNotAllowed,
    Timeout,
    Conflict,
    Gone,
    TooLarge,
    UnsupportedEncoding,
    RateLimited,
    Internal,
    ReplayFailed,
    Unavailable,
}

impl Code {
    pub fn because(self, message: impl Into<String>) -> Error {
        Error {
            code: self,
            message: message.into(),
        }
    }

    pub fn http_status(self) -> u16 {
        match self {
            Self::InvalidArgument
            | Self::Invalid
            | Self::InvalidRule
            | Self::InvalidExpression
            | Self::InvalidParams
            | Self::TooManyRules
            | Self::ForbiddenFunction
            | Self::ReplayTargetRequired => 400,
            Self::Unauthorized => 401,
            Self::Forbidden | Self::ForbiddenSourceType | Self::CeilingExceeded => 403,
            Self::NotFound | Self::RuleNotFound => 404,
            Self::MethodNotAllowed => 405,
            Self::Timeout => 408,
            Self::Conflict => 409,
            Self::Gone => 410,
            Self::TooLarge => 413,
            Self::UnsupportedEncoding => 415,
            Self::RateLimited => 429,
            Self::Internal => 500,
            Self::ReplayFailed => 502,
            Self::Unavailable => 503,
        }
    }
}

/// A refusal. Its message is shown to the caller, so it never holds a secret or a payload.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("{code}: {message}")]
pub struct Error {
    pub code: Code,
    #[serde(rename = "error")]
    pub message: String,
}

impl Error {
    pub fn invalid(message: impl Into<String>) -> Self {
        Code::InvalidArgument.because(message)
    }

    pub fn forbidden(message: impl Into<String>) -> Self {
        Code::Forbidden.because(message)
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Code::NotFound.because(message)
    }

    pub fn conflict(message: impl Into<String>) -> Self {
        Code::Conflict.because(message)
    }

    /// Says which setting, field or file the refusal is about.
    pub fn about(self, subject: impl Display) -> Self {
        self.code.because(format!("{subject}: {}", self.message))
    }

    /// A fault of ours. The cause goes to the log and not to the caller.
    #[track_caller]
    pub fn internal(cause: impl Display) -> Self {
        tracing::error!(at = %std::panic::Location::caller(), "{cause}");
        Code::Internal.because("the server failed; its log has the cause")
    }
}

/// The innermost cause. The outer ones often say only that something failed, or quote a whole URL.
pub fn root_cause<'a>(
    error: &'a (dyn std::error::Error + 'static),
) -> &'a (dyn std::error::Error + 'static) {
    std::iter::successors(Some(error), |e| e.source())
        .last()
        .unwrap_or(error)
}
