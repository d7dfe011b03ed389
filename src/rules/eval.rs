//! Runs rules in this process, with no limits: for a worker only.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use jaq_core::{Ctx, ValT, Vars};
use jaq_json::{Val, read};
use serde_json::Value;

use super::dialect::{Data, Dialect, Filter};
use super::{FaultCause, Verdict};
use crate::base::{Result, text};

const CACHED_RULES: usize = 1024;
const CACHED_SOURCE_BYTES: usize = 256 * 1024;

#[derive(Default)]
pub struct Evaluator {
    dialect: Dialect,
    compiled: HashMap<String, Rc<Filter>>,
    source_bytes: usize,
}

impl Evaluator {
    pub fn check(&mut self, expr: &str) -> Result<()> {
        self.compile(expr).map(drop)
    }

    /// Calls `entering` with each rule's index just before it runs, and after all compiling and parsing.
    pub fn first_match(
        &mut self,
        exprs: &[String],
        params: &[u8],
        input: &[u8],
        entering: impl Fn(usize),
    ) -> Verdict {
        let fault = |rule_index, detail| Verdict::Fault {
            rule_index,
            cause: FaultCause::Error,
            detail: Some(detail),
        };
        let filters: Vec<_> = exprs.iter().map(|expr| self.compile(expr)).collect();
        let (Ok(params), Ok(input)) = (read::parse_single(params), read::parse_single(input))
        else {
            return fault(0, "the input is not JSON".into());
        };
        for (index, (expr, filter)) in exprs.iter().zip(filters).enumerate() {
            entering(index);
            match filter
                .map_err(|error| error.message())
                .and_then(|filter| matches(&filter, expr, &params, &input))
            {
                Ok(true) => return Verdict::Matched(index),
                Ok(false) => {}
                Err(detail) => return fault(index, detail),
            }
        }
        Verdict::NoMatch
    }

    fn compile(&mut self, expr: &str) -> Result<Rc<Filter>> {
        if let Some(filter) = self.compiled.get(expr) {
            return Ok(filter.clone());
        }
        let filter = Rc::new(self.dialect.compile(expr)?);
        // Compiling is cheap enough that starting afresh beats keeping track of use.
        if self.compiled.len() >= CACHED_RULES || self.source_bytes >= CACHED_SOURCE_BYTES {
            self.compiled.clear();
            self.source_bytes = 0;
        }
        self.source_bytes += expr.len();
        self.compiled.insert(expr.into(), filter.clone());
        Ok(filter)
    }
}

fn matches(filter: &Filter, expr: &str, params: &Val, input: &Val) -> Result<bool, String> {
    let first_output = AssertUnwindSafe(|| {
        let context = Ctx::<Data>::new(&filter.lut, Vars::new([params.clone()]));
        match filter.id.run((context, input.clone())).next() {
            None => Ok(false),
            Some(Ok(output)) => Ok(output.as_bool()),
            Some(Err(exception)) => Err(
                match exception
                    .get_err()
                    .map(|error| error.into_val().into_string())
                {
                    Ok(Val::TStr(message)) => {
                        without_data(&String::from_utf8_lossy(&message), expr)
                    }
                    _ => "the rule stopped without a result".into(),
                },
            ),
        }
    });
    catch_unwind(first_output).unwrap_or_else(|_| Err("the jq engine failed on this input".into()))
}

/// jaq's errors quote the values involved. Those that the rule did not spell out came from the payload, so only their
/// type is kept.
fn without_data(message: &str, expr: &str) -> String {
    let mut safe = String::new();
    let mut rest = message;
    let mut masked = false;
    // After a value, a colon leads to a parser's remarks, which may quote it again.
    while !rest.is_empty() && safe.len() < 400 && !(masked && rest.starts_with(':')) {
        let mut end = rest.find([' ', ':']).unwrap_or(rest.len());
        if rest.starts_with(|c: char| c.is_ascii_digit() || "\"[{".contains(c)) || is_negative(rest)
        {
            let mut values = serde_json::Deserializer::from_str(rest).into_iter::<Value>();
            let Some(Ok(value)) = values.next() else {
                safe += "a value";
                break;
            };
            end = values.byte_offset();
            masked = true;
            safe += match &value {
                _ if expr.contains(rest[..end].trim_matches('"')) => &rest[..end],
                Value::String(_) => "a string",
                Value::Array(_) => "an array",
                Value::Object(_) => "an object",
                _ => "a number",
            };
        } else {
            end = end.max(1);
            safe += &rest[..end];
        }
        rest = &rest[end..];
    }
    text::one_line(&safe, 200)
}

fn is_negative(text: &str) -> bool {
    matches!(text.as_bytes(), [b'-', b'0'..=b'9', ..])
}
