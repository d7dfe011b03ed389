//! Linear.

use super::{
    Delivery, Reading,
    delivery::Fields,
    signature,
    title::{Title, phrase},
};
use crate::base::{Result, Secret, Span, Time};

const WINDOW: Span = Span::minutes(1);

pub(super) fn verify(delivery: &Delivery, secret: &Secret, now: Time) -> Result<&'static str> {
    signature::check_hex(delivery, "Linear-Signature", "", secret, &[delivery.raw])?;
    signature::check_time(
        "webhookTimestamp",
        delivery.payload.integer("/webhookTimestamp").map(Time),
        now,
        WINDOW,
    )?;
    Ok("hmac-sha256 of the body, which holds the time")
}

pub(super) fn read<'a>(delivery: &Delivery<'a>) -> Reading<'a> {
    let payload = delivery.payload;
    let (kind, data) = (payload.text("/type"), &payload["data"]);
    let action = payload.text("/action").map(|action| match action {
        "create" => "created",
        "update" => "updated",
        "remove" => "removed",
        other => other,
    });
    let issue = data.text("/issue/identifier");
    let what = kind.map(|kind| {
        phrase([
            Some(kind),
            data.text("/identifier"),
            action,
            issue.and(Some("on")),
            issue,
        ])
    });
    let title = Title {
        what,
        place: data.text("/team/name"),
        detail: data.first_text(&["/title", "/issue/title", "/name", "/body"]),
    };
    Reading {
        id: delivery.header("Linear-Delivery"),
        kind,
        title,
    }
}
