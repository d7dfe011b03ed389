use super::tools::Tool;
use crate::access::Verb;

pub fn tool(_: Verb) -> Option<Tool> {
    None
}
