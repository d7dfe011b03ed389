//! Where the database is, from a URL as this or another tool would write it.

use std::{
    fmt,
    path::{self, Path, PathBuf},
    str::FromStr,
};

use crate::base::{Error, Result, Secret, text::quoted};

/// Parameters that other tools put on a SQLite URL, and that ask for what is done anyway.
const HARMLESS_SQLITE_PARAMETERS: [&str; 4] =
    ["mode=rwc", "mode=rw", "cache=shared", "cache=private"];

#[derive(Debug, Clone)]
pub enum Location {
    Sqlite(PathBuf),
    /// A `postgres://` URL, which may hold a password.
    Postgres(Secret),
}

impl Location {
    /// The database that `url` names, or else the usual file in the data folder.
    pub fn chosen(
        url: Option<&Secret>,
        data_dir: impl FnOnce() -> Result<PathBuf>,
    ) -> Result<Self> {
        match url {
            Some(url) => Self::from_str(url.expose())
                .map_err(|error| error.in_field("SWITCHBOARD_DATABASE_URL")),
            None => Ok(Self::Sqlite(data_dir()?.join("switchboard.db"))),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sqlite(path) => path.display().fmt(f),
            Self::Postgres(_) => f.write_str("PostgreSQL"),
        }
    }
}

impl FromStr for Location {
    type Err = Error;

    fn from_str(written: &str) -> Result<Self> {
        let url = without_quotes(written.trim());
        let url = url.strip_prefix("jdbc:").unwrap_or(url);
        let (scheme, rest) = url.split_once(':').ok_or_else(not_a_url)?;
        // SQLAlchemy names its driver after a plus, as in `postgresql+psycopg`.
        let scheme = scheme.split('+').next().unwrap_or_default();
        match scheme.to_ascii_lowercase().as_str() {
            "postgres" | "postgresql" if rest.starts_with("//") => {
                Ok(Self::Postgres(format!("postgres:{rest}").into()))
            }
            "sqlite" | "sqlite3" | "file" => sqlite_path(rest).map(Self::Sqlite),
            _ => Err(not_a_url()),
        }
    }
}

fn not_a_url() -> Error {
    Error::invalid("a database URL is postgres://USER:PASSWORD@HOST/NAME or sqlite:PATH")
}

/// Docker's `--env-file` passes on the quotes around a value.
fn without_quotes(text: &str) -> &str {
    for quote in ['"', '\''] {
        let inner = text
            .strip_prefix(quote)
            .and_then(|rest| rest.strip_suffix(quote));
        if let Some(inner) = inner {
            return inner;
        }
    }
    text
}

/// The path is made absolute, so that SQLite takes no name for a URI.
fn sqlite_path(after_scheme: &str) -> Result<PathBuf> {
    let written = after_scheme.strip_prefix("//").unwrap_or(after_scheme);
    // A database that exists under the very name that was written is the one that is meant.
    let path = if Path::new(written).is_file() {
        written.to_owned()
    } else {
        interpret_sqlite_path(written)?
    };
    path::absolute(path)
        .map_err(|error| Error::invalid(format!("the database's path is wrong: {error}")))
}

fn interpret_sqlite_path(written: &str) -> Result<String> {
    let (path, query) = written.split_once('?').unwrap_or((written, ""));
    if path.is_empty() {
        return Err(not_a_url());
    }
    if path.trim_start_matches('/') == ":memory:" || query.contains("mode=memory") {
        return Err(Error::invalid(
            "a database in memory would lose what it has accepted; name a file, as in sqlite:PATH",
        ));
    }
    for parameter in query.split('&') {
        if !parameter.is_empty() && !HARMLESS_SQLITE_PARAMETERS.contains(&parameter) {
            let name = parameter.split('=').next().unwrap_or_default();
            return Err(Error::invalid(format!(
                "Switchboard sets SQLite up itself; remove the parameter {}",
                quoted(name)
            )));
        }
    }
    let home = || std::env::var("HOME").ok();
    Ok(shellexpand::tilde_with_context(path, home).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sqlite_url_of_any_tool_names_its_file() {
        for url in [
            "sqlite:/data/x.db",
            "sqlite:///data/x.db",
            "sqlite:////data/x.db",
            "SQLite3:/data/x.db",
            "sqlite+aiosqlite:////data/x.db",
            "jdbc:sqlite:/data/x.db",
            "file:/data/x.db",
            " 'sqlite:///data/x.db?mode=rwc&cache=shared'\r\n",
        ] {
            let Ok(Location::Sqlite(path)) = url.parse() else {
                panic!("{url} was not taken for SQLite");
            };
            assert_eq!(path, Path::new("/data/x.db"), "{url}");
        }
    }

    #[test]
    fn a_postgres_url_of_any_tool_is_one_that_the_driver_reads() {
        for url in [
            "postgresql://ada@db/app",
            "POSTGRES://ada@db/app",
            "postgresql+psycopg2://ada@db/app",
            "jdbc:postgresql://ada@db/app",
            "\"postgres://ada@db/app\"",
        ] {
            let Ok(Location::Postgres(read)) = url.parse() else {
                panic!("{url} was not taken for PostgreSQL");
            };
            assert_eq!(read.expose(), "postgres://ada@db/app");
        }
    }

    #[test]
    fn what_cannot_work_is_refused_with_its_cause() {
        for (url, cause) in [
            ("sqlite::memory:", "in memory"),
            ("sqlite:///:memory:", "in memory"),
            ("file:x?mode=memory", "in memory"),
            ("sqlite:x.db?mode=ro", "remove the parameter \"mode\""),
            ("sqlite://", "sqlite:PATH"),
            ("mysql://db/app", "postgres://"),
            ("host=db dbname=app", "postgres://"),
        ] {
            let error = url.parse::<Location>().unwrap_err();
            assert!(error.cause.contains(cause), "{url}: {error}");
        }
    }
}
