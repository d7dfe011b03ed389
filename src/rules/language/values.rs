//! jaq's types as rules use them.

use jaq_core::data::JustLut;
use jaq_json::{Error, Val};

pub type Data = JustLut<Val>;
pub type Filter = jaq_core::Filter<Data>;

pub fn as_str(value: &Val) -> Result<&str, Error> {
    let Val::TStr(bytes) = value else {
        return Err(Error::typ(value.clone(), "string"));
    };
    str::from_utf8(bytes).map_err(|_| Error::str("the text is not valid UTF-8"))
}

pub fn string(text: &str) -> Val {
    text.to_owned().into()
}
