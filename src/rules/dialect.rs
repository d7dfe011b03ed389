//! The language of rules: jaq, less what reaches outside the input, plus what gojq users expect.

use std::collections::HashSet;
use std::mem::take;

use jaq_core::compile::Undefined;
use jaq_core::data::JustLut;
use jaq_core::load::lex::{StrPart, Token};
use jaq_core::load::parse::{BinaryOp, Def, Pattern};
use jaq_core::load::{self, Arena, File, Lexer, Loader, Parser};
use jaq_core::ops::Cmp;
use jaq_core::path::{Opt, Part, Path};
use jaq_json::Val;

use super::regexes;
use crate::base::{Code, Error, Result, text};

pub type Data = JustLut<Val>;
pub type Filter = jaq_core::Filter<Data>;
type Term<'s> = load::parse::Term<&'s str>;

/// These are never defined, so a use of one is what the compiler reports as undefined, and a field, a string or a
/// rule's own function of the same name is not.
const FORBIDDEN: &[&str] = &[
    "$ENV",
    "debug",
    "debug_empty",
    "env",
    "halt",
    "halt_error",
    "input",
    "input_filename",
    "inputs",
    "localtime",
    "now",
    "stderr",
    "stderr_empty",
    "strflocaltime",
];

pub struct Dialect {
    /// The builtins written in jq, in order, each with the names that it calls.
    builtins: Vec<(Def<&'static str>, HashSet<&'static str>)>,
}

impl Default for Dialect {
    fn default() -> Self {
        let prelude = load::parse(include_str!("prelude.jq"), |parser| parser.defs())
            .expect("the prelude parses");
        let all = jaq_core::defs()
            .chain(jaq_std::defs())
            .chain(jaq_json::defs())
            .chain(prelude);
        let builtins = all
            .filter(|def| !FORBIDDEN.contains(&def.name))
            .map(|mut def| {
                let calls = calls(&mut def.body);
                (def, calls)
            });
        Self {
            builtins: builtins.collect(),
        }
    }
}

impl Dialect {
    pub fn compile(&self, expr: &str) -> Result<Filter> {
        let mut body = parse(expr)?;
        walk(&mut body, &mut allow_slices_of_null);

        // Leaving out the builtins that a rule cannot reach makes it many times quicker to compile and smaller to keep.
        let mut needed = calls(&mut body);
        let rule = Def {
            name: "_rule",
            args: vec!["$params"],
            body,
        };
        let mut defs = vec![rule];
        for (def, calls) in self.builtins.iter().rev() {
            if needed.contains(def.name) {
                needed.extend(calls);
                defs.push(def.clone());
            }
        }

        // The loader takes a syntax tree only as a definition.
        let arena = Arena::default();
        let main = File {
            code: "_rule($params)",
            path: (),
        };
        let modules = Loader::new(defs.into_iter().rev())
            .load(&arena, main)
            .expect("the call parses");
        let natives = jaq_core::funs()
            .chain(jaq_std::funs())
            .chain(jaq_json::funs())
            .chain(regexes::natives());
        let natives = natives.filter(|(name, ..)| !FORBIDDEN.contains(name));
        let compiler = jaq_core::Compiler::<_, Data>::default()
            .with_funs(natives)
            .with_global_vars(["$params"]);
        compiler.compile(modules).map_err(|errors| {
            let errors = errors.into_iter().flat_map(|(_, errors)| errors);
            let (name, kind) = errors
                .min_by_key(|(name, _)| !FORBIDDEN.contains(name))
                .expect("a failure has a cause");
            undefined(expr, name, &kind)
        })
    }
}

fn parse(expr: &str) -> Result<Term<'_>> {
    let expected = |what: &str, found: &str| {
        let what = if what == "nothing" {
            "an operator or the end"
        } else {
            what
        };
        let hint = if found.starts_with(['\'', '“', '”']) {
            "; strings take straight double quotes"
        } else {
            ""
        };
        Code::InvalidExpression.because(format!("{}: expected {what}{hint}", place(expr, found)))
    };
    let tokens = Lexer::new(expr).lex().map_err(|errors| {
        // An unknown character also leaves open every bracket around it, so the first error is the telling one.
        let (what, found) = &errors[0];
        expected(what.as_str(), found)
    })?;
    if let Some(Token(word @ ("import" | "include"), _)) = tokens.first() {
        return Err(forbidden(expr, word));
    }
    Parser::new(&tokens)
        .parse(|parser| parser.term())
        .map_err(|errors| {
            let (what, found) = &errors[0];
            expected(
                what.as_str(),
                found.map_or(&expr[expr.len()..], |token| token.0),
            )
        })
}

fn undefined(expr: &str, name: &str, kind: &Undefined) -> Error {
    if FORBIDDEN.contains(&name) {
        return forbidden(expr, name);
    }
    let problem = match kind {
        Undefined::Filter(arity) => format!(
            "no function {name} takes {}",
            text::count(arity, "argument")
        ),
        Undefined::Var => format!("{name} is not defined; a rule is given only $params"),
        _ => format!("there is no {} {name}", kind.as_str()),
    };
    Code::InvalidExpression.because(format!("{}: {problem}", place(expr, name)))
}

fn forbidden(expr: &str, name: &str) -> Error {
    let place = place(expr, name);
    Code::ForbiddenFunction.because(format!(
        "{place}: {name} is not allowed; a rule sees only its input and $params"
    ))
}

/// Where `part`, a slice of `expr`, starts.
fn place(expr: &str, part: &str) -> String {
    let before = expr
        .get(..part.as_ptr().addr().wrapping_sub(expr.as_ptr().addr()))
        .unwrap_or(expr);
    let line = before.rsplit('\n').next().unwrap_or_default();
    format!(
        "line {}, column {}",
        before.matches('\n').count() + 1,
        line.chars().count() + 1
    )
}

fn calls<'s>(term: &mut Term<'s>) -> HashSet<&'s str> {
    let mut names = HashSet::new();
    walk(term, &mut |term| {
        if let Term::Call(name, _) | Term::Str(Some(name), _) = term {
            names.insert(*name);
        }
    });
    names
}

/// Slicing is syntax, so no definition can mend it. `x[a:b]` becomes
/// `. as $outer | x | if . == null then . else .[$outer | a : $outer | b] end`.
fn allow_slices_of_null(term: &mut Term) {
    // No rule can spell this name, so it shadows none of theirs.
    const OUTER: &str = "$!outer";
    let Term::Path(head, Path(parts)) = term else {
        return;
    };
    let pipe = |left, binding, right| {
        Term::BinOp(Box::new(left), BinaryOp::Pipe(binding), Box::new(right))
    };
    let mut path = take(&mut **head);
    let mut pending = Vec::new();
    for (part, optional) in take(parts) {
        match part {
            Part::Range(from, to) if from.is_some() || to.is_some() => {
                let [from, to] =
                    [from, to].map(|bound| bound.map(|bound| pipe(Term::Var(OUTER), None, bound)));
                let slice = follow(Term::Id, vec![(Part::Range(from, to), optional)]);
                let null = Box::new(Term::Call("null", Vec::new()));
                let is_null = Term::BinOp(Box::new(Term::Id), BinaryOp::Cmp(Cmp::Eq), null);
                let guarded = Term::IfThenElse(vec![(is_null, Term::Id)], Some(Box::new(slice)));
                let sliced = follow(path, take(&mut pending));
                path = pipe(
                    Term::Id,
                    Some(Pattern::Var(OUTER)),
                    pipe(sliced, None, guarded),
                );
            }
            part => pending.push((part, optional)),
        }
    }
    *term = follow(path, pending);
}

/// Never an empty path, through which jaq would silently skip an assignment.
fn follow<'s>(head: Term<'s>, parts: Vec<(Part<Term<'s>>, Opt)>) -> Term<'s> {
    if parts.is_empty() {
        head
    } else {
        Term::Path(Box::new(head), Path(parts))
    }
}

/// Visits every term, children first.
fn walk<'s>(term: &mut Term<'s>, visit: &mut impl FnMut(&mut Term<'s>)) {
    let mut children: Vec<&mut Term> = Vec::new();
    match term {
        Term::Id
        | Term::Recurse
        | Term::Num(_)
        | Term::Break(_)
        | Term::Var(_)
        | Term::Arr(None) => {}
        Term::Arr(Some(inner)) | Term::Neg(inner) | Term::Label(_, inner) => children.push(inner),
        Term::Call(_, args) => children.extend(args),
        Term::Str(_, parts) => children.extend(parts.iter_mut().filter_map(|part| match part {
            StrPart::Term(term) => Some(term),
            StrPart::Str(_) | StrPart::Char(_) => None,
        })),
        Term::Obj(fields) => children.extend(
            fields
                .iter_mut()
                .flat_map(|(key, value)| [key].into_iter().chain(value)),
        ),
        Term::BinOp(left, op, right) => {
            children.extend([&mut **left, &mut **right]);
            if let BinaryOp::Pipe(Some(pattern)) = op {
                keys_of(pattern, &mut children);
            }
        }
        Term::Fold(_, source, pattern, args) => {
            children.push(source);
            children.extend(args);
            keys_of(pattern, &mut children);
        }
        Term::TryCatch(body, handler) => {
            children.push(body);
            children.extend(handler.as_deref_mut());
        }
        Term::IfThenElse(branches, otherwise) => {
            children.extend(
                branches
                    .iter_mut()
                    .flat_map(|(condition, then)| [condition, then]),
            );
            children.extend(otherwise.as_deref_mut());
        }
        Term::Def(defs, rest) => {
            children.extend(defs.iter_mut().map(|def| &mut def.body));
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
    children.into_iter().for_each(|child| walk(child, visit));
    visit(term);
}

fn keys_of<'t, 's>(pattern: &'t mut Pattern<&'s str>, keys: &mut Vec<&'t mut Term<'s>>) {
    match pattern {
        Pattern::Var(_) => {}
        Pattern::Arr(items) => items.iter_mut().for_each(|item| keys_of(item, keys)),
        Pattern::Obj(fields) => {
            for (key, value) in fields {
                keys.push(key);
                keys_of(value, keys);
            }
        }
    }
}
