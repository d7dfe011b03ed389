//! Running rules in this process, with no limits. Only a worker may do so.

use std::{
    collections::HashMap,
    panic::{AssertUnwindSafe, catch_unwind},
    rc::Rc,
};

use jaq_core::{Ctx, ValT, Vars};
use jaq_json::{Val, read};

use super::{
    language::{Compiler, Data, Filter, find_mistakes, without_payload},
    verdict::{FaultCause, Verdict},
};
use crate::base::Result;

const MAX_CACHED_RULES: usize = 1024;
const MAX_CACHED_EXPR_BYTES: usize = 256 * 1024;

#[derive(Default)]
pub struct Evaluator {
    compiler: Compiler,
    cache: HashMap<String, Rc<Filter>>,
    cached_expr_bytes: usize,
}

impl Evaluator {
    /// Checks an expression that is about to be saved. This is stricter than compiling, so a rule
    /// that was saved before a check existed still runs.
    pub fn check(&mut self, expr: &str) -> Result<()> {
        self.compile(expr)?;
        find_mistakes(expr)
    }

    /// Runs the rules in order. `before_rule` is called with each rule's index just before it runs,
    /// and after all compiling and parsing.
    pub fn first_match(
        &mut self,
        exprs: &[String],
        params: &[u8],
        input: &[u8],
        before_rule: impl Fn(usize),
    ) -> Verdict {
        let filters: Vec<_> = exprs.iter().map(|expr| self.compile(expr)).collect();
        let (Ok(params), Ok(input)) = (read::parse_single(params), read::parse_single(input))
        else {
            return fault(0, "the input is not JSON".into());
        };
        for (index, filter) in filters.into_iter().enumerate() {
            before_rule(index);
            let filter = match filter {
                Ok(filter) => filter,
                Err(error) => return fault(index, error.message()),
            };
            let run = AssertUnwindSafe(|| is_match(&filter, &params, &input));
            match catch_unwind(run) {
                Ok(Ok(true)) => return Verdict::Matched(index),
                Ok(Ok(false)) => {}
                Ok(Err(message)) => return fault(index, without_payload(&message, &exprs[index])),
                Err(_) => return fault(index, "the jq engine failed on this input".into()),
            }
        }
        Verdict::NoMatch
    }

    fn compile(&mut self, expr: &str) -> Result<Rc<Filter>> {
        if let Some(filter) = self.cache.get(expr) {
            return Ok(filter.clone());
        }
        let filter = Rc::new(self.compiler.compile(expr)?);
        // Compiling is cheap enough that starting afresh beats keeping track of use.
        if self.cache.len() >= MAX_CACHED_RULES || self.cached_expr_bytes >= MAX_CACHED_EXPR_BYTES {
            self.cache.clear();
            self.cached_expr_bytes = 0;
        }
        self.cached_expr_bytes += expr.len();
        self.cache.insert(expr.into(), filter.clone());
        Ok(filter)
    }
}

fn fault(rule_index: usize, detail: String) -> Verdict {
    Verdict::Fault {
        rule_index,
        cause: FaultCause::Error,
        detail: Some(detail),
    }
}

/// Says whether the filter's first output is true. The error is jaq's, and may quote the payload.
fn is_match(filter: &Filter, params: &Val, input: &Val) -> Result<bool, String> {
    let context = Ctx::<Data>::new(&filter.lut, Vars::new([params.clone()]));
    let exception = match filter.id.run((context, input.clone())).next() {
        None => return Ok(false),
        Some(Ok(output)) => return Ok(output.as_bool()),
        Some(Err(exception)) => exception,
    };
    if let Ok(error) = exception.get_err()
        && let Val::TStr(message) = error.into_val().into_string()
    {
        return Err(String::from_utf8_lossy(&message).into_owned());
    }
    Err("the rule stopped without a result".into())
}
