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
use crate::{
    base::{Result, text::is_unprintable},
    sources::MAX_SUBJECT_BYTES,
};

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
        let input = match Input::parse(params, input) {
            Ok(input) => input,
            Err(detail) => return fault(0, detail),
        };
        for (index, filter) in filters.into_iter().enumerate() {
            before_rule(index);
            let filter = match filter {
                Ok(filter) => filter,
                Err(error) => return fault(index, error.message()),
            };
            match input.first_output(&filter, &exprs[index]) {
                Ok(output) if output.as_bool() => return Verdict::Matched(index),
                Ok(_) => {}
                Err(detail) => return fault(index, detail),
            }
        }
        Verdict::NoMatch
    }

    /// Runs a `subject` expression. `before_run` is called after compiling and parsing. The error
    /// is the detail of a fault.
    pub fn subject(
        &mut self,
        expr: &str,
        params: &[u8],
        input: &[u8],
        before_run: impl Fn(),
    ) -> Result<Option<String>, String> {
        let filter = self.compile(expr).map_err(|error| error.message())?;
        let input = Input::parse(params, input)?;
        before_run();
        as_subject(&input.first_output(&filter, expr)?)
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

struct Input {
    params: Val,
    delivery: Val,
}

impl Input {
    fn parse(params: &[u8], delivery: &[u8]) -> Result<Self, String> {
        match (read::parse_single(params), read::parse_single(delivery)) {
            (Ok(params), Ok(delivery)) => Ok(Self { params, delivery }),
            _ => Err("the input is not JSON".into()),
        }
    }

    /// Returns null if the filter has no output. The error quotes nothing of the payload.
    fn first_output(&self, filter: &Filter, expr: &str) -> Result<Val, String> {
        match catch_unwind(AssertUnwindSafe(|| self.run(filter))) {
            Ok(output) => output.map_err(|message| without_payload(&message, expr)),
            Err(_) => Err("the jq engine failed on this input".into()),
        }
    }

    fn run(&self, filter: &Filter) -> Result<Val, String> {
        let context = Ctx::<Data>::new(&filter.lut, Vars::new([self.params.clone()]));
        let exception = match filter.id.run((context, self.delivery.clone())).next() {
            None => return Ok(Val::Null),
            Some(Ok(output)) => return Ok(output),
            Some(Err(exception)) => exception,
        };
        if let Ok(error) = exception.get_err()
            && let Val::TStr(message) = error.into_val().into_string()
        {
            return Err(String::from_utf8_lossy(&message).into_owned());
        }
        Err("the rule stopped without a result".into())
    }
}

fn as_subject(output: &Val) -> Result<Option<String>, String> {
    let subject = match output {
        Val::Null => return Ok(None),
        Val::TStr(bytes) => String::from_utf8_lossy(bytes).into_owned(),
        Val::Num(_) => output.to_string(),
        _ => return Err("the subject must be a string, a number or null".into()),
    };
    if subject.is_empty() {
        return Ok(None);
    }
    if subject.len() > MAX_SUBJECT_BYTES {
        return Err(format!(
            "the subject is {} bytes long, and the limit is {MAX_SUBJECT_BYTES}",
            subject.len()
        ));
    }
    if subject.contains(is_unprintable) {
        return Err("the subject has a line break or another unprintable character".into());
    }
    Ok(Some(subject))
}
