//! In gojq a slice of null is null, and in jaq it is an error. Slicing is syntax, so no definition
//! can change that, and the syntax tree is rewritten instead.

use std::mem::take;

use jaq_core::{
    load::parse::{BinaryOp, Pattern},
    ops::Cmp,
    path::{Opt, Part, Path},
};

use super::syntax::Term;

/// The input of the whole path. No rule can spell this name, so it shadows none of theirs.
const OUTER: &str = "$!outer";

type Step<'s> = (Part<Term<'s>>, Opt);

/// Rewrites the slices of one path, if `term` is a path.
pub fn allow_slices_of_null(term: &mut Term) {
    let Term::Path(head, Path(steps)) = term else {
        return;
    };
    let mut rewritten = take(&mut **head);
    let mut steps_since_slice = Vec::new();
    for (part, optional) in take(steps) {
        match part {
            Part::Range(from, to) if from.is_some() || to.is_some() => {
                let sliced = follow(rewritten, take(&mut steps_since_slice));
                rewritten = guarded_slice(sliced, from, to, optional);
            }
            part => steps_since_slice.push((part, optional)),
        }
    }
    *term = follow(rewritten, steps_since_slice);
}

/// Builds `. as $outer | sliced | if . == null then . else .[$outer | from : $outer | to] end`.
fn guarded_slice<'s>(
    sliced: Term<'s>,
    from: Option<Term<'s>>,
    to: Option<Term<'s>>,
    optional: Opt,
) -> Term<'s> {
    let on_outer_input = |bound| pipe(Term::Var(OUTER), bound);
    let range = Part::Range(from.map(on_outer_input), to.map(on_outer_input));
    let slice = follow(Term::Id, vec![(range, optional)]);

    let null = Term::Call("null", Vec::new());
    let is_null = binary(Term::Id, BinaryOp::Cmp(Cmp::Eq), null);
    let slice_unless_null = Term::IfThenElse(vec![(is_null, Term::Id)], Some(Box::new(slice)));

    let bind_outer = BinaryOp::Pipe(Some(Pattern::Var(OUTER)));
    binary(Term::Id, bind_outer, pipe(sliced, slice_unless_null))
}

fn pipe<'s>(left: Term<'s>, right: Term<'s>) -> Term<'s> {
    binary(left, BinaryOp::Pipe(None), right)
}

fn binary<'s>(left: Term<'s>, operator: BinaryOp<&'s str>, right: Term<'s>) -> Term<'s> {
    Term::BinOp(Box::new(left), operator, Box::new(right))
}

/// Builds a path, but never an empty one, because jaq silently skips an assignment through that.
fn follow<'s>(head: Term<'s>, steps: Vec<Step<'s>>) -> Term<'s> {
    if steps.is_empty() {
        return head;
    }
    Term::Path(Box::new(head), Path(steps))
}
