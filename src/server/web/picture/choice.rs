//! What lights up when an endpoint is chosen.

use crate::{base::WebhookId, endpoints::exposure::Exposure, links::Repository};

/// How a box is lit. Each is also a class in the stylesheet.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Light {
    /// The chosen endpoint, or a webhook of its own that its key reaches.
    Own,
    /// The key could touch it from outside.
    Touched,
    /// The key could not touch it.
    Safe,
    /// No endpoint is chosen.
    Even,
}

/// The exposure of the chosen endpoint, if one is chosen.
pub struct Choice(pub Option<Exposure>);

impl Choice {
    pub fn of_endpoint(&self, slug: &str) -> Light {
        match &self.0 {
            None => Light::Even,
            Some(exposure) if exposure.slug == slug => Light::Own,
            Some(_) if self.powers_over(slug).is_empty() => Light::Safe,
            Some(_) => Light::Touched,
        }
    }

    /// What the key could do to another endpoint.
    pub fn powers_over(&self, slug: &str) -> Vec<&'static str> {
        let mut powers = Vec::new();
        if let Some(exposure) = &self.0 {
            if exposure.feeds.iter().any(|fed| fed == slug) {
                powers.push("could be fed");
            }
            if exposure.reads.iter().any(|read| read == slug) {
                powers.push("could be read");
            }
        }
        powers
    }

    pub fn of_webhook(&self, id: &WebhookId) -> Light {
        match &self.0 {
            None => Light::Even,
            Some(exposure) if exposure.webhooks.contains(id) => Light::Own,
            Some(_) => Light::Safe,
        }
    }

    /// No verb reaches a schedule.
    pub fn of_schedule(&self) -> Light {
        match &self.0 {
            None => Light::Even,
            Some(_) => Light::Safe,
        }
    }

    pub fn of_repository(&self, repository: &Repository) -> Light {
        let Some(exposure) = &self.0 else {
            return Light::Even;
        };
        let mut reached = exposure.repositories.iter();
        if reached.any(|other| other.overlaps(repository)) {
            Light::Touched
        } else {
            Light::Safe
        }
    }
}

impl Light {
    pub fn is_on(self) -> bool {
        matches!(self, Self::Own | Self::Touched)
    }
}
