//! What intake, the trust gate and the rules are told about a delivery.
//!
//! None of this reads a header that is redacted in storage, so a stored delivery gives the same
//! answers as it did when it arrived.

use super::{
    authorship::{Actors, Authorship},
    delivery::{Delivery, Handshake},
    forges::{self, Issue},
    senders::{
        cairn::{self, Artifact},
        generic, gitea, github, slack,
    },
    source::Source,
};
use crate::base::json::Outline;

impl Source {
    pub fn handshake(self, delivery: &Delivery) -> Option<Handshake> {
        match self {
            Self::Github => github::handshake(delivery),
            Self::Slack => slack::handshake(delivery),
            _ => None,
        }
    }

    /// Returns `None` on a source that has no trust gate. Only the payload is read, because forges
    /// do not sign their headers.
    pub fn authorship(self, payload: &Outline) -> Option<Authorship> {
        match self {
            Self::Github | Self::Gitea => Some(forges::github::authorship(self, payload)),
            Self::Gitlab => Some(forges::gitlab::authorship(payload)),
            Self::Cairn => Some(cairn::authorship(payload)),
            _ => None,
        }
    }

    /// TRANSITIONAL: goes once the gate uses `authorship`.
    pub fn actors(self, payload: &Outline) -> Option<Actors> {
        let authorship = self.authorship(payload)?;
        Some(Actors {
            sender: authorship.sender,
            author: authorship.author,
            thread_author: authorship.other_authors.into_iter().next(),
        })
    }

    /// The `issue` of a rule's input.
    pub fn issue(self, delivery: &Delivery) -> Option<Issue> {
        match generic::format_of(self, delivery) {
            Self::Github => github::issue(delivery),
            Self::Gitea => gitea::issue(delivery),
            Self::Gitlab => forges::gitlab::issue(delivery.payload),
            _ => None,
        }
    }

    /// The `artifact` of a rule's input.
    pub fn artifact(self, delivery: &Delivery) -> Option<Artifact> {
        match self {
            Self::Cairn => Some(cairn::artifact(delivery.payload)),
            _ => None,
        }
    }
}
