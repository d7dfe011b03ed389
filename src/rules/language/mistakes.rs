//! Mistakes that compile, and would show only once deliveries arrive: a regex that faults on every
//! one, and a header name that matches none.
//!
//! Only what is certain is refused. A pattern or a name that is computed is left to run.

use std::collections::HashSet;

use jaq_core::{
    load::{lex::StrPart, parse::BinaryOp},
    ops::Math,
    path::{Part, Path},
};

use super::{
    regexes,
    syntax::{Term, children, invalid_at, parse, walk},
};
use crate::base::{Result, text::quoted};

/// Functions that evaluate their first argument on their own input.
const INPUT_KEEPING_FUNCTIONS: &[&str] = &["IN", "first", "isempty", "last", "select"];

pub fn find_mistakes(expr: &str) -> Result<()> {
    let mut term = parse(expr)?;
    let mut own_functions = HashSet::new();
    walk(&mut term, &mut |term| {
        if let Term::Def(definitions, _) = term {
            own_functions.extend(definitions.iter().map(|definition| definition.name));
        }
    });
    let checker = Checker {
        expr,
        own_functions,
    };
    checker.check(&mut term, Known::RuleInput)?;
    Ok(())
}

/// What a value is known to be. A payload may have `headers` of its own, in any case, so a name is
/// judged only where it is certain to be looked up in the delivery's.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Known {
    RuleInput,
    Headers,
    Nothing,
}

struct Checker<'s> {
    expr: &'s str,
    /// The functions that the rule defines, which hide the builtins of the same names.
    own_functions: HashSet<&'s str>,
}

impl<'s> Checker<'s> {
    /// Checks a term that is given `input`, and returns what is known of its output.
    fn check(&self, term: &mut Term<'s>, input: Known) -> Result<Known> {
        match term {
            Term::Id => Ok(input),
            Term::BinOp(left, BinaryOp::Pipe(None), right) => {
                let piped = self.check(left, input)?;
                self.check(right, piped)
            }
            Term::Path(head, Path(steps)) => {
                let mut value = self.check(head, input)?;
                for (part, _) in steps {
                    value = self.check_step(part, value, input)?;
                }
                Ok(value)
            }
            Term::Call(name, arguments) if !self.own_functions.contains(name) => {
                self.check_call(name, arguments, input)
            }
            Term::Def(definitions, rest) => {
                for definition in definitions {
                    self.check(&mut definition.body, Known::Nothing)?;
                }
                self.check(rest, input)
            }
            _ => {
                let child_input = if passes_input_on(term) {
                    input
                } else {
                    Known::Nothing
                };
                for child in children(term) {
                    self.check(child, child_input)?;
                }
                Ok(Known::Nothing)
            }
        }
    }

    /// Checks one step of a path into `value`. Its index is evaluated on the path's `input`.
    fn check_step(&self, part: &mut Part<Term<'s>>, value: Known, input: Known) -> Result<Known> {
        match part {
            Part::Index(index) => {
                self.check(index, input)?;
                if value == Known::Headers {
                    self.check_header_name(index)?;
                }
                if value == Known::RuleInput && literal(index).as_deref() == Some("headers") {
                    return Ok(Known::Headers);
                }
            }
            Part::Range(from, to) => {
                for bound in from.iter_mut().chain(to) {
                    self.check(bound, input)?;
                }
            }
        }
        Ok(Known::Nothing)
    }

    fn check_call(&self, name: &str, arguments: &mut [Term<'s>], input: Known) -> Result<Known> {
        match (name, &*arguments) {
            ("test" | "match" | "capture" | "scan" | "splits", [pattern, flags @ ..]) => {
                self.check_regex(name, pattern, flags.first())?;
            }
            // Without flags, `split` takes plain text.
            ("split", [pattern, flags]) => self.check_regex(name, pattern, Some(flags))?,
            ("sub" | "gsub", [pattern, _, flags @ ..]) => {
                self.check_regex(name, pattern, flags.first())?
            }
            ("getpath", [Term::Arr(Some(path))]) => self.check_listed_path(path, input)?,
            ("has", [key]) if input == Known::Headers => self.check_header_name(key)?,
            _ => {}
        }
        let has_two_arguments = arguments.len() == 2;
        for (index, argument) in arguments.iter_mut().enumerate() {
            let is_generator = matches!(name, "any" | "all") && has_two_arguments;
            let keeps_input =
                index == 0 && (is_generator || INPUT_KEEPING_FUNCTIONS.contains(&name));
            self.check(argument, if keeps_input { input } else { Known::Nothing })?;
        }
        Ok(if name == "select" {
            input
        } else {
            Known::Nothing
        })
    }

    /// `function` is the slice of the expression that names the function.
    fn check_regex(&self, function: &str, pattern: &Term, flags: Option<&Term>) -> Result<()> {
        if matches!(pattern, Term::Arr(_)) {
            let problem = r#"a regex is a string; give its flags after a semicolon: ("a"; "i")"#;
            return Err(invalid_at(self.expr, function, problem));
        }
        let pattern = literal(pattern).unwrap_or_default();
        let compiled = match flags.map(literal) {
            None => regexes::compile(&pattern, ""),
            Some(Some(flags)) => regexes::compile(&pattern, &flags),
            // Of flags that are computed, only `x` could make a difference to the syntax.
            Some(None) => {
                regexes::compile(&pattern, "x").or_else(|_| regexes::compile(&pattern, ""))
            }
        };
        let Err(mut problem) = compiled else {
            return Ok(());
        };
        if pattern.contains("(?!") || pattern.contains("(?<!") {
            problem.push_str(r#"; to say that something does not match, write test("…") | not"#);
        }
        Err(invalid_at(self.expr, function, &problem))
    }

    /// Checks the elements of a path that is written as a list, such as `"headers", "via"`.
    fn check_listed_path(&self, path: &Term, input: Known) -> Result<()> {
        match (input, path) {
            (Known::Headers, name) => self.check_header_name(name),
            (Known::RuleInput, Term::BinOp(first, BinaryOp::Comma, name))
                if literal(first).as_deref() == Some("headers") =>
            {
                self.check_header_name(name)
            }
            _ => Ok(()),
        }
    }

    fn check_header_name(&self, key: &Term) -> Result<()> {
        let name = literal(key).unwrap_or_default();
        let lower_case = name.to_ascii_lowercase();
        if name == lower_case {
            return Ok(());
        }
        let problem = format!(
            "{} would never match, because header names are in lower case; write {}",
            quoted(&name),
            quoted(&lower_case)
        );
        let mut place = self.expr;
        if let Term::Str(_, parts) = key
            && let Some(StrPart::Str(start)) = parts.first()
        {
            place = start;
        }
        Err(invalid_at(self.expr, place, &problem))
    }
}

/// Whether every child of a term is evaluated on the term's own input.
fn passes_input_on(term: &Term) -> bool {
    match term {
        Term::BinOp(_, operator, _) => matches!(
            operator,
            BinaryOp::Pipe(Some(_))
                | BinaryOp::Comma
                | BinaryOp::Alt
                | BinaryOp::Or
                | BinaryOp::And
                | BinaryOp::Math(_)
                | BinaryOp::Cmp(_)
        ),
        Term::TryCatch(_, handler) => handler.is_none(),
        Term::Str(..)
        | Term::Arr(_)
        | Term::Obj(_)
        | Term::Neg(_)
        | Term::Label(..)
        | Term::IfThenElse(..) => true,
        _ => false,
    }
}

/// Returns the value of a string without interpolation, or of a sum of such strings.
fn literal(term: &Term) -> Option<String> {
    match term {
        Term::Str(_, parts) => {
            let mut text = String::new();
            for part in parts {
                match part {
                    StrPart::Str(piece) => text.push_str(piece),
                    StrPart::Char(escaped) => text.push(*escaped),
                    StrPart::Term(_) => return None,
                }
            }
            Some(text)
        }
        Term::BinOp(left, BinaryOp::Math(Math::Add), right) => {
            Some(literal(left)? + &literal(right)?)
        }
        _ => None,
    }
}
