//! The one error type.
//!
//! An [`Error`] has a code to branch on, a cause, and perhaps the field at fault and a [`Fix`].
//! It is worded only when it reaches a [`Surface`], because the same fix reads differently to an
//! operator at a terminal, to a person on a page, and to an agent that cannot apply it.
//! No code reads an error's text.

use std::{borrow::Cow, fmt};

use schemars::{JsonSchema, Schema, SchemaGenerator};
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
    pub fn because(self, cause: impl Into<String>) -> Error {
        Error {
            code: self,
            field: None,
            cause: cause.into(),
            page_cause: None,
            fix: None,
            outage: None,
            is_partial: false,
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

/// Where an error is shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Surface {
    /// The operator API, and the CLI that prints its answers.
    Api,
    /// MCP and ingest URLs, whose callers must ask the operator for a fix.
    Agent,
    /// The web pages, which show [`Fix::page`] as a link and never name a command.
    Page,
}

/// What the operator can do about an error.
///
/// What any caller can do, such as "send less", needs no `Fix`: it is part of the cause.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fix {
    /// An instruction in lower case that names no command or flag: "add the queue".
    pub advice: String,
    /// The command that follows the advice, without the word `switchboard`.
    pub command: Option<String>,
    /// The path of the page on which to follow the advice.
    pub page: Option<String>,
}

impl Fix {
    pub fn new(advice: impl Into<String>) -> Self {
        Self {
            advice: advice.into(),
            command: None,
            page: None,
        }
    }

    pub fn command(mut self, command: impl Into<String>) -> Self {
        self.command = Some(command.into());
        self
    }

    pub fn page(mut self, path: impl Into<String>) -> Self {
        self.page = Some(path.into());
        self
    }

    fn wording(&self, surface: Surface) -> String {
        let advice = &self.advice;
        let how = match &self.command {
            Some(command) => format!(" with `switchboard {command}`"),
            None => String::new(),
        };
        match surface {
            Surface::Api => format!("{advice}{how}"),
            Surface::Agent => format!("the operator can {advice}{how}"),
            Surface::Page => advice.clone(),
        }
    }
}

/// A refusal or a failure. The caller sees its wording, so that never holds a secret or a payload.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "ErrorBody", into = "ErrorBody")]
pub struct Error {
    pub code: Code,
    /// The argument, setting or file at fault, by its name in the API.
    pub field: Option<String>,
    pub cause: String,
    /// What a page says instead, if the cause names the API's fields or counts in seconds.
    pub page_cause: Option<Box<str>>,
    pub fix: Option<Box<Fix>>,
    pub outage: Option<Box<Outage>>,
    /// The operation has several steps, and had committed some before it failed.
    pub is_partial: bool,
}

/// Why the database could not be used. It is for the log and for `doctor`, and never for the caller.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Outage {
    pub cause: String,
    pub is_disk_full: bool,
}

impl Error {
    pub fn invalid(cause: impl Into<String>) -> Self {
        Code::InvalidArgument.because(cause)
    }

    pub fn forbidden(cause: impl Into<String>) -> Self {
        Code::Forbidden.because(cause)
    }

    pub fn not_found(cause: impl Into<String>) -> Self {
        Code::NotFound.because(cause)
    }

    pub fn conflict(cause: impl Into<String>) -> Self {
        Code::Conflict.because(cause)
    }

    /// A fault of the server. Its cause goes to the log, and not to the caller.
    #[track_caller]
    pub fn internal(cause: impl fmt::Display) -> Self {
        tracing::error!(at = %std::panic::Location::caller(), "{cause}");
        Code::Internal.because("the server failed; its log has the cause")
    }

    /// Names the field at fault. A field that was named already is taken to lie within this one.
    pub fn in_field(mut self, field: impl fmt::Display) -> Self {
        self.field = Some(match self.field {
            Some(inner) => format!("{field}.{inner}"),
            None => field.to_string(),
        });
        self
    }

    /// Gives the cause in the words of the pages' forms.
    pub fn on_page(mut self, cause: impl Into<Box<str>>) -> Self {
        self.page_cause = Some(cause.into());
        self
    }

    pub fn with_fix(mut self, fix: Fix) -> Self {
        self.fix = Some(Box::new(fix));
        self
    }

    pub fn with_code(mut self, code: Code) -> Self {
        self.code = code;
        self
    }

    /// Whether the operation is known to have had no effect. A failure may have come after a commit.
    pub fn changed_nothing(&self) -> bool {
        !self.is_partial && self.code.http_status() < 500
    }

    /// The field, the cause and the fix as one sentence for `surface`.
    pub fn wording(&self, surface: Surface) -> String {
        let cause: &str = match &self.page_cause {
            Some(cause) if surface == Surface::Page => cause,
            _ => &self.cause,
        };
        let mut sentence = match &self.field {
            Some(field) => format!("{field}: {cause}"),
            None => cause.to_owned(),
        };
        if let Some(fix) = &self.fix {
            sentence.push_str("; ");
            sentence.push_str(&fix.wording(surface));
        }
        sentence
    }

    /// The wording for the API and the CLI.
    pub fn message(&self) -> String {
        self.wording(Surface::Api)
    }

    /// The JSON form of this error for `surface`.
    pub fn body(&self, surface: Surface) -> ErrorBody {
        ErrorBody {
            code: self.code,
            error: self.wording(surface),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code, self.message())
    }
}

impl std::error::Error for Error {}

/// A refusal, with a sentence that names its cause and the fix.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ErrorBody {
    pub code: Code,
    pub error: String,
}

impl From<Error> for ErrorBody {
    fn from(error: Error) -> Self {
        error.body(Surface::Api)
    }
}

impl From<ErrorBody> for Error {
    fn from(body: ErrorBody) -> Self {
        body.code.because(body.error)
    }
}

impl JsonSchema for Error {
    fn schema_name() -> Cow<'static, str> {
        "Error".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        ErrorBody::json_schema(generator)
    }
}

/// Returns the innermost cause. Outer errors often say only that something failed, or quote a
/// whole URL.
pub fn root_cause<'a>(
    error: &'a (dyn std::error::Error + 'static),
) -> &'a (dyn std::error::Error + 'static) {
    let mut innermost = error;
    while let Some(source) = innermost.source() {
        innermost = source;
    }
    innermost
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_surface_words_the_fix_its_own_way() {
        let fix = Fix::new("add the queue").command("endpoint edit a --add-queue b");
        let error = Error::forbidden("a has no queue b")
            .in_field("queue")
            .in_field("next")
            .with_fix(fix);
        assert_eq!(
            error.wording(Surface::Api),
            "next.queue: a has no queue b; add the queue with \
             `switchboard endpoint edit a --add-queue b`"
        );
        assert_eq!(
            error.wording(Surface::Agent),
            "next.queue: a has no queue b; the operator can add the queue with \
             `switchboard endpoint edit a --add-queue b`"
        );
        assert_eq!(
            error.wording(Surface::Page),
            "next.queue: a has no queue b; add the queue"
        );
    }
}
