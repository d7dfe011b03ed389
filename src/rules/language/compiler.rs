//! Compiling an expression together with the builtins that it needs.

use std::collections::HashSet;

use jaq_core::{
    compile::Undefined,
    load::{self, Arena, File, Loader, parse::Def},
    native::Fun,
};

use super::{
    regexes,
    slices::allow_slices_of_null,
    syntax::{called_names, forbidden, invalid_at, parse, walk},
    times,
    values::{Data, Filter},
};
use crate::base::{Error, Result, text::count};

/// Builtins that reach outside a rule's input. They are left undefined, so the compiler finds each
/// use of one, and does not mistake a field, a string or a rule's own function for it.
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

pub struct Compiler {
    /// In the order of their definition, so that each calls only itself and those before it.
    builtins: Vec<Builtin>,
}

/// A builtin that is written in jq.
struct Builtin {
    definition: Def<&'static str>,
    called_names: HashSet<&'static str>,
}

impl Default for Compiler {
    fn default() -> Self {
        let prelude = load::parse(include_str!("prelude.jq"), |parser| parser.defs());
        let definitions = jaq_core::defs()
            .chain(jaq_std::defs())
            .chain(jaq_json::defs())
            .chain(prelude.expect("the prelude parses"));

        let mut builtins = Vec::new();
        for mut definition in definitions {
            if !FORBIDDEN.contains(&definition.name) {
                builtins.push(Builtin {
                    called_names: called_names(&mut definition.body),
                    definition,
                });
            }
        }
        Self { builtins }
    }
}

impl Compiler {
    pub fn compile(&self, expr: &str) -> Result<Filter> {
        let mut body = parse(expr)?;
        walk(&mut body, &mut allow_slices_of_null);

        // The loader takes a syntax tree only as a definition, so the rule becomes one.
        let mut definitions = self.builtins_for(called_names(&mut body));
        definitions.push(Def {
            name: "_rule",
            args: vec!["$params"],
            body,
        });
        let main = File {
            code: "_rule($params)",
            path: (),
        };
        let arena = Arena::default();
        let modules = Loader::new(definitions)
            .load(&arena, main)
            .expect("the call parses");

        let compiled = jaq_core::Compiler::<_, Data>::default()
            .with_funs(natives())
            .with_global_vars(["$params"])
            .compile(modules);
        compiled.map_err(|files| {
            let errors: Vec<_> = files.into_iter().flat_map(|(_, errors)| errors).collect();
            undefined_name(expr, &errors)
        })
    }

    /// Returns the builtins that these names can reach. Leaving out the others makes a rule many
    /// times quicker to compile, and smaller to keep.
    fn builtins_for<'s>(&self, mut needed: HashSet<&'s str>) -> Vec<Def<&'s str>> {
        let mut definitions = Vec::new();
        for builtin in self.builtins.iter().rev() {
            if needed.contains(builtin.definition.name) {
                needed.extend(&builtin.called_names);
                definitions.push(builtin.definition.clone());
            }
        }
        definitions.reverse();
        definitions
    }
}

/// The builtins that are written in Rust.
fn natives() -> impl Iterator<Item = Fun<Data>> {
    jaq_core::funs()
        .chain(jaq_std::funs())
        .chain(jaq_json::funs())
        .chain(regexes::natives())
        .chain([times::native()])
        .filter(|(name, ..)| !FORBIDDEN.contains(name))
}

/// Reports a forbidden name if there is one, and else the first name that is not defined.
fn undefined_name(expr: &str, errors: &[(&str, Undefined)]) -> Error {
    if let Some((name, _)) = errors.iter().find(|(name, _)| FORBIDDEN.contains(name)) {
        return forbidden(expr, name);
    }
    let (name, kind) = &errors[0];
    let problem = match kind {
        Undefined::Filter(arity) => {
            format!("no function {name} takes {}", count(arity, "argument"))
        }
        Undefined::Var => format!("{name} is not defined; a rule is given only $params"),
        _ => format!("there is no {} {name}", kind.as_str()),
    };
    invalid_at(expr, name, &problem)
}
