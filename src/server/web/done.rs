//! Ending a form: a redirect that says what was done, or the form's page with the refusal.

use askama::Template;
use axum::response::{IntoResponse, Redirect};
use subtle::ConstantTimeEq;

use super::visit::{Page, Visit};
use crate::base::{Result, text};

/// In characters. A sentence travels in a header, for which a proxy has only a few KiB.
const LONGEST_SENTENCE: usize = 400;

/// What a form achieved, in words that are made from the operation's result.
#[derive(Debug, Clone)]
pub struct Done {
    pub tone: Tone,
    pub sentence: String,
}

/// Each is also a class in the stylesheet.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Tone {
    Ok,
    Warn,
}

impl Done {
    pub fn new(sentence: impl AsRef<str>) -> Self {
        Self {
            tone: Tone::Ok,
            sentence: text::one_line(sentence.as_ref(), LONGEST_SENTENCE),
        }
    }

    /// For a form that changed nothing, or less than the person will expect.
    pub fn warning(sentence: impl AsRef<str>) -> Self {
        Self {
            tone: Tone::Warn,
            ..Self::new(sentence)
        }
    }
}

/// Marks a response whose form has been carried out, and so must not be carried out again.
#[derive(Debug, Clone, Copy)]
pub struct CarriedOut;

impl Visit {
    /// Redirects to `path` if the form's `outcome` is a success. Otherwise it shows the refusal on
    /// the page that `show_again` renders.
    pub async fn conclude<Shown: Future<Output = Page>>(
        self,
        outcome: Result<Done>,
        path: &str,
        show_again: impl FnOnce(Self) -> Shown,
    ) -> Page {
        match outcome {
            Ok(done) => self.redirect(done, path),
            Err(error) => show_again(self.with_error(error)).await,
        }
    }

    /// Leads to the page at `path`, which will say what was done.
    pub fn redirect(&self, done: Done, path: &str) -> Page {
        let message = format!("{} {}", done.tone, done.sentence);
        let signed = format!("{} {message}", self.signature_of(&message));
        let location = self.home.way_to(path).with("done", &signed);
        let mut response = Redirect::to(location.path()).into_response();
        response.extensions_mut().insert(CarriedOut);
        Ok(response)
    }

    /// Answers a form with a page that could not be fetched again, such as one with a new key.
    pub fn show_once(&self, page: &impl Template) -> Page {
        let mut response = self.render(page)?;
        response.extensions_mut().insert(CarriedOut);
        Ok(response)
    }

    /// What the form that led to this page achieved.
    pub fn done(&self) -> Option<Done> {
        let (signature, message) = self.fields.one("done").split_once(' ')?;
        let expected = self.signature_of(message);
        if !bool::from(signature.as_bytes().ct_eq(expected.as_bytes())) {
            return None;
        }
        let (tone, sentence) = message.split_once(' ')?;
        Some(Done {
            tone: tone.parse().ok()?,
            sentence: sentence.into(),
        })
    }

    /// A message travels in the query, signed for one browser, so that a crafted or borrowed link
    /// cannot put a sentence on the page.
    fn signature_of(&self, message: &str) -> String {
        let signed = format!("{} {message}", self.session.csrf);
        let mac = self.node.vault.mac("done", signed.as_bytes());
        hex::encode(&mac[..16])
    }
}
