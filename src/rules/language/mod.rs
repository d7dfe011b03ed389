//! The language of rules: jaq, without what reaches outside the input, and with what users of gojq
//! expect. Most additions are written in jq, in `prelude.jq`.

mod compiler;
mod messages;
mod mistakes;
mod regexes;
mod slices;
mod syntax;
mod times;
mod values;

pub use compiler::Compiler;
pub use messages::without_payload;
pub use mistakes::find_mistakes;
pub use values::{Data, Filter};
