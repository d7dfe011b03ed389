//! Sentry's integration platform.

use super::{
    Delivery, Reading,
    delivery::Fields,
    signature,
    title::{Title, phrase},
};
use crate::base::{Result, Secret};

/// `Sentry-Hook-Timestamp` is not signed, so a window on it would prove nothing.
pub(super) fn verify(delivery: &Delivery, secret: &Secret) -> Result<&'static str> {
    signature::check_hex(
        delivery,
        "Sentry-Hook-Signature",
        "",
        secret,
        &[delivery.raw],
    )?;
    Ok("hmac-sha256 of the body")
}

pub(super) fn read<'a>(delivery: &Delivery<'a>) -> Reading<'a> {
    let payload = delivery.payload;
    let (kind, data) = (delivery.header("Sentry-Hook-Resource"), &payload["data"]);
    let title = Title {
        what: kind.map(|kind| {
            phrase([
                Some("sentry"),
                Some(kind),
                data.text("/issue/shortId"),
                payload.text("/action"),
            ])
        }),
        place: data.first_text(&[
            "/issue/project/slug",
            "/project_slug",
            "/metric_alert/projects/0",
        ]),
        detail: data.first_text(&[
            "/issue/title",
            "/event/title",
            "/error/title",
            "/description_title",
            "/comment",
        ]),
    };
    // Request-ID names the attempt, not the event.
    Reading {
        id: None,
        kind,
        title,
    }
}
