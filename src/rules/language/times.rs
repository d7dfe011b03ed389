//! The primitive under the prelude's `strptime`. jaq's own drops the offset that it has read, and
//! takes only one way of writing it.

use jaq_core::{
    Cv, RunPtr,
    native::{Fun, bome, run, v},
};
use jaq_json::{Error, Val, ValR};
use jiff::{Timestamp, fmt::strtime::BrokenDownTime, tz::Offset};

use super::values::{Data, as_str};

/// What `%z` may stand for: `+0200`, `+02:00`, `+02` and `Z`.
const OFFSET_FORMATS: [&str; 4] = ["%z", "%:z", "%:::z", "Z"];

/// `_parse_time($format)` gives the Unix time of its input.
pub fn native() -> Fun<Data> {
    let native: RunPtr<Data> = |call| bome(parse_time(call));
    run::<Data>(("_parse_time", v(1), native))
}

fn parse_time((mut context, input): Cv<Data>) -> ValR {
    let format = context.pop_var();
    let format = as_str(&format)?;
    let text = as_str(&input)?;
    for offset_format in OFFSET_FORMATS {
        if let Some(time) = parse(text, &with_offset_format(format, offset_format)) {
            return Ok(unix_seconds(time));
        }
    }
    Err(Error::str(
        "the text is not a time in the format given to strptime",
    ))
}

fn with_offset_format(format: &str, offset_format: &str) -> String {
    // `%%z` is a percent sign and a letter.
    let pieces: Vec<_> = format
        .split("%%")
        .map(|piece| piece.replace("%z", offset_format))
        .collect();
    pieces.join("%%")
}

/// A time that names no offset or zone is in UTC.
fn parse(text: &str, format: &str) -> Option<Timestamp> {
    let mut time = BrokenDownTime::parse(format, text).ok()?;
    if time.offset().is_none() && time.iana_time_zone().is_none() {
        time.set_offset(Some(Offset::UTC));
    }
    Some(time.to_zoned_datetime().ok()?.timestamp())
}

fn unix_seconds(time: Timestamp) -> Val {
    if time.subsec_nanosecond() == 0 {
        return Val::from(time.as_second() as isize);
    }
    Val::from(time.as_duration().as_secs_f64())
}
