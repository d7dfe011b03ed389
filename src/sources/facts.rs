//! What intake, the trust gate and the rules are told about a delivery.
//!
//! None of this reads a header that is redacted in storage, so a stored delivery gives the same
//! answers as it did when it arrived.

use super::{
    authorship::Authorship,
    delivery::{Delivery, Handshake},
    forges::{self, ForgeEvent, Issue},
    senders::{
        cairn::{self, Artifact},
        generic, gitea, github, linear, sentry, slack,
    },
    source::Source,
    subject::Subject,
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

    /// Returns what the delivery is about, if its sender says.
    pub fn subject(self, delivery: &Delivery) -> Option<Subject> {
        let payload = delivery.payload;
        match generic::format_of(self, delivery) {
            Self::Github | Self::Gitea | Self::Gitlab => self.forge(delivery)?.subject(),
            Self::Generic | Self::Telemetry | Self::Hmac => {
                generic::subject(payload).map(Subject::named)
            }
            Self::Linear => linear::subject(payload).map(Subject::named),
            Self::Sentry => sentry::subject(payload).as_deref().map(Subject::named),
            Self::Cairn => cairn::subject(payload).map(Subject::named),
            Self::Stripe | Self::Slack | Self::Standard => None,
        }
    }

    /// The `forge` of a rule's input.
    pub fn forge(self, delivery: &Delivery) -> Option<ForgeEvent> {
        let format = generic::format_of(self, delivery);
        let kind = match format {
            Self::Github => delivery.header(github::EVENT_HEADER),
            Self::Gitea => gitea::kind(delivery),
            Self::Gitlab => return Some(forges::gitlab::event(delivery.payload)),
            _ => return None,
        };
        Some(forges::github::event(
            format,
            kind.unwrap_or_default(),
            delivery.payload,
        ))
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
