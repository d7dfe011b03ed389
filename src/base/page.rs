//! Paging through a list, newest first. A cursor is the key of the last row shown.

use super::{Error, Result};

const DEFAULT_LIMIT: i64 = 50;
const LARGEST_LIMIT: i64 = 200;

/// How many rows a page has, when a caller has asked for this many.
pub fn limit(asked: Option<i64>) -> i64 {
    asked.unwrap_or(DEFAULT_LIMIT).clamp(1, LARGEST_LIMIT)
}

pub fn bad_cursor() -> Error {
    Error::invalid("cursor must be the next_cursor of an earlier page; leave it out to start again")
        .on_page("this link leads to no page of the list; start again from the first")
}

/// The id below which a page of numbered rows starts.
pub fn numeric_cursor(cursor: Option<&str>) -> Result<i64> {
    match cursor {
        None | Some("") => Ok(i64::MAX),
        Some(text) => text.parse().map_err(|_| bad_cursor()),
    }
}

/// Keeps the first `limit` rows, and returns the cursor of the next page if there were more. So
/// fetch one row more than the limit.
pub fn cut<T>(rows: &mut Vec<T>, limit: i64, key: impl Fn(&T) -> String) -> Option<String> {
    if rows.len() <= limit as usize {
        return None;
    }
    rows.truncate(limit as usize);
    rows.last().map(key)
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
