//! Ending a form: a redirect that says what was done, or the form's page with the refusal.

use axum::response::{IntoResponse, Redirect};

use super::visit::{Page, Visit};
use crate::base::{Code, Result};

/// What a form achieved. It travels in the query as a word, so that a crafted link cannot put a
/// sentence of its own on the page.
#[derive(Debug, Clone, Copy, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Done {
    Saved,
    Narrowed,
    Revoked,
    Paused,
    Resumed,
    Retried,
    Released,
    Canceled,
    Trusted,
    Discarded,
    Removed,
    Dismissed,
    RoutedToNoQueue,
}

impl Done {
    pub fn redirect_to(self, path: &str) -> Page {
        Ok(Redirect::to(&format!("{path}?done={self}")).into_response())
    }

    fn sentence(self) -> &'static str {
        match self {
            Self::Saved => "Saved.",
            Self::Narrowed => "Narrowed. Open sessions are bound by the smaller grant already.",
            Self::Revoked => "Revoked. Every credential of this endpoint has stopped working.",
            Self::Paused => "Paused. Deliveries still arrive, and wait.",
            Self::Resumed => "Resumed.",
            Self::Retried => "Back in the queue, with fresh attempts.",
            Self::Released => "Released to the queue.",
            Self::Canceled => "Canceled.",
            Self::Trusted => "Trusted from now on, and released to the queue.",
            Self::Discarded => "Discarded.",
            Self::Removed => "Removed.",
            Self::Dismissed => "Dismissed.",
            Self::RoutedToNoQueue => {
                "Saved. That endpoint gets nothing until it has a queue that this webhook feeds."
            }
        }
    }
}

impl Visit {
    /// Redirects to `path` if the form's `outcome` is a success. Otherwise it shows the refusal on
    /// the page that `show_again` renders, unless that page's object was not found.
    pub async fn conclude<T, Shown: Future<Output = Page>>(
        self,
        outcome: Result<T>,
        done: Done,
        path: &str,
        show_again: impl FnOnce(Self) -> Shown,
    ) -> Page {
        match outcome {
            Ok(_) => done.redirect_to(path),
            Err(error) if error.code == Code::NotFound => Err(error.into()),
            Err(error) => show_again(self.with_error(error)).await,
        }
    }

    /// Says what the form that led to this page achieved.
    pub fn done_sentence(&self) -> Option<&'static str> {
        let done: Done = self.fields.one("done").parse().ok()?;
        Some(done.sentence())
    }
}
