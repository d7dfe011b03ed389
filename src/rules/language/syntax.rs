//! Parsing an expression, and walking its syntax tree.

use std::collections::HashSet;

use jaq_core::{
    load::{
        self, Lexer, Parser,
        lex::{StrPart, Token},
        parse::{BinaryOp, Pattern},
    },
    path::{Part, Path},
};

use crate::base::{Code, Error, Result};

pub type Term<'s> = load::parse::Term<&'s str>;

pub fn parse(expr: &str) -> Result<Term<'_>> {
    // One unknown character also leaves open every bracket around it, so the first error is the
    // one that tells the cause.
    let tokens = Lexer::new(expr).lex().map_err(|errors| {
        let (expected, found) = &errors[0];
        unexpected(expr, found, expected.as_str())
    })?;
    if let Some(Token(word @ ("import" | "include"), _)) = tokens.first() {
        return Err(forbidden(expr, word));
    }
    let term = Parser::new(&tokens).parse(|parser| parser.term());
    term.map_err(|errors| {
        let (expected, token) = &errors[0];
        let end = &expr[expr.len()..];
        let found = token.map_or(end, |token| token.0);
        unexpected(expr, found, expected.as_str())
    })
}

fn unexpected(expr: &str, found: &str, expected: &str) -> Error {
    let mut problem = match expected {
        "nothing" => "expected an operator or the end".to_owned(),
        _ => format!("expected {expected}"),
    };
    if found.starts_with(['\'', '“', '”']) {
        problem.push_str("; strings take straight double quotes");
    }
    invalid_at(expr, found, &problem)
}

/// Refuses the use of `name`, which must be a slice of `expr`.
pub fn forbidden(expr: &str, name: &str) -> Error {
    let problem = format!("{name} is not allowed; a rule sees only its input and $params");
    invalid_at(expr, name, &problem).with_code(Code::ForbiddenFunction)
}

/// Refuses an expression, naming the line and column of `part`, which must be a slice of it.
pub fn invalid_at(expr: &str, part: &str, problem: &str) -> Error {
    let offset = part.as_ptr().addr().wrapping_sub(expr.as_ptr().addr());
    let before = expr.get(..offset).unwrap_or(expr);
    let line = before.matches('\n').count() + 1;
    let start_of_line = before.rsplit('\n').next().unwrap_or_default();
    let column = start_of_line.chars().count() + 1;
    Code::InvalidExpression.because(format!("line {line}, column {column}: {problem}"))
}

/// Returns the names of the functions and formats that a term calls.
pub fn called_names<'s>(term: &mut Term<'s>) -> HashSet<&'s str> {
    let mut names = HashSet::new();
    walk(term, &mut |term| {
        if let Term::Call(name, _) | Term::Str(Some(name), _) = term {
            names.insert(*name);
        }
    });
    names
}

/// Visits every term, children first.
pub fn walk<'s>(term: &mut Term<'s>, visit: &mut impl FnMut(&mut Term<'s>)) {
    for child in children(term) {
        walk(child, visit);
    }
    visit(term);
}

pub fn children<'t, 's>(term: &'t mut Term<'s>) -> Vec<&'t mut Term<'s>> {
    let mut children: Vec<&mut Term> = Vec::new();
    match term {
        Term::Id
        | Term::Recurse
        | Term::Num(_)
        | Term::Break(_)
        | Term::Var(_)
        | Term::Arr(None) => {}
        Term::Arr(Some(inner)) | Term::Neg(inner) | Term::Label(_, inner) => children.push(inner),
        Term::Call(_, arguments) => children.extend(arguments),
        Term::Str(_, parts) => {
            for part in parts {
                if let StrPart::Term(interpolated) = part {
                    children.push(interpolated);
                }
            }
        }
        Term::Obj(members) => {
            for (key, value) in members {
                children.push(key);
                children.extend(value);
            }
        }
        Term::BinOp(left, operator, right) => {
            children.push(left);
            children.push(right);
            if let BinaryOp::Pipe(Some(pattern)) = operator {
                add_pattern_keys(pattern, &mut children);
            }
        }
        Term::Fold(_, source, pattern, arguments) => {
            children.push(source);
            children.extend(arguments);
            add_pattern_keys(pattern, &mut children);
        }
        Term::TryCatch(body, handler) => {
            children.push(body);
            children.extend(handler.as_deref_mut());
        }
        Term::IfThenElse(branches, otherwise) => {
            for (condition, consequence) in branches {
                children.push(condition);
                children.push(consequence);
            }
            children.extend(otherwise.as_deref_mut());
        }
        Term::Def(definitions, rest) => {
            for definition in definitions {
                children.push(&mut definition.body);
            }
            children.push(rest);
        }
        Term::Path(head, Path(parts)) => {
            children.push(head);
            for (part, _) in parts {
                match part {
                    Part::Index(index) => children.push(index),
                    Part::Range(from, to) => children.extend(from.iter_mut().chain(to)),
                }
            }
        }
    }
    children
}

/// The keys of an object pattern are expressions too.
fn add_pattern_keys<'t, 's>(pattern: &'t mut Pattern<&'s str>, keys: &mut Vec<&'t mut Term<'s>>) {
    match pattern {
        Pattern::Var(_) => {}
        Pattern::Arr(elements) => {
            for element in elements {
                add_pattern_keys(element, keys);
            }
        }
        Pattern::Obj(members) => {
            for (key, value) in members {
                keys.push(key);
                add_pattern_keys(value, keys);
            }
        }
    }
}
