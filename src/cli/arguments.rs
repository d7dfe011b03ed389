//! Parses the command line, with the rules that hold for the flags of every command.

use std::{any::TypeId, path::PathBuf};

use clap::{
    Arg, CommandFactory, FromArgMatches,
    builder::{PathBufValueParser, TypedValueParser},
    error::{ContextKind, ErrorKind},
};

use super::{command::Cli, out};
use crate::client::expand_home;

pub fn parse() -> Result<Cli, clap::Error> {
    let mut command = with_common_rules(Cli::command());
    let matches = command.try_get_matches_from_mut(std::env::args_os())?;
    Cli::from_arg_matches(&matches).map_err(|error| error.format(&mut command))
}

fn with_common_rules(command: clap::Command) -> clap::Command {
    command
        .mut_args(ignore_blank_variable)
        .mut_args(expand_home_in_path)
        .mut_subcommands(with_common_rules)
}

/// Docker Compose passes a variable that has no value as an empty one, which must count as unset.
fn ignore_blank_variable(argument: Arg) -> Arg {
    let value = argument.get_env().and_then(std::env::var_os);
    if value.is_some_and(|value| value.to_string_lossy().trim().is_empty()) {
        return argument.env(None);
    }
    argument
}

/// No shell expands the arguments in an `.mcp.json` or a service's unit.
fn expand_home_in_path(argument: Arg) -> Arg {
    if argument.get_value_parser().type_id() == TypeId::of::<PathBuf>() {
        return argument.value_parser(PathBufValueParser::new().map(expand_home));
    }
    argument
}

/// Prints what the parser has to say, which may also be the help, and returns the exit code.
pub fn explain(error: &clap::Error) -> u8 {
    if let Err(failure) = error.print()
        && !error.use_stderr()
    {
        out::note_failed_write(failure);
    }
    if error.kind() != ErrorKind::UnknownArgument
        && let Some(flags) = error.get(ContextKind::InvalidArg)
    {
        name_variables_of(&flags.to_string());
    }
    error.exit_code() as u8
}

/// clap names a bad setting by its flag, though its value may have come from a variable.
fn name_variables_of(flags: &str) {
    let cli = Cli::command();
    let Some(serve) = cli.find_subcommand("serve") else {
        return;
    };
    for setting in serve.get_arguments() {
        if let Some(flag) = setting.get_long()
            && let Some(variable) = setting.get_env()
            && flags.contains(&format!("--{flag} <"))
        {
            let variable = variable.display();
            out::warn(&format!("This setting is also the variable {variable}."));
        }
    }
}
