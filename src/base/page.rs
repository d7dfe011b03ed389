//! Paging through a list, newest first. A cursor is the key of the last row shown.

use super::{Error, Result};

pub fn limit(asked: Option<i64>) -> i64 {
    asked.unwrap_or(50).clamp(1, 200)
}

pub fn bad_cursor() -> Error {
    Error::invalid("cursor must be the next_cursor of an earlier page; leave it out to start again")
}

/// The id below which a page of numbered rows starts.
pub fn numeric_cursor(cursor: Option<&str>) -> Result<i64> {
    cursor
        .filter(|text| !text.is_empty())
        .map_or(Ok(i64::MAX), |text| text.parse().map_err(|_| bad_cursor()))
}

/// Takes rows fetched with `limit + 1`, keeps `limit`, and gives the next cursor if more follow.
pub fn cut<T>(rows: &mut Vec<T>, limit: i64, key: impl Fn(&T) -> String) -> Option<String> {
    let more = rows.len() > limit as usize;
    rows.truncate(limit as usize);
    rows.last().filter(|_| more).map(key)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_cursor_is_refused_or_is_the_number_that_it_spells() {
        crate::base::for_all(r"[-+]?[0-9]{1,21}|\PC{1,9}", |cursor| {
            let spelled = cursor
                .parse::<i128>()
                .ok()
                .and_then(|n| i64::try_from(n).ok());
            assert_eq!(numeric_cursor(Some(&cursor)).ok(), spelled);
        });
    }
}
