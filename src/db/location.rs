//! Where the database is.

use std::{
    fmt,
    path::{self, PathBuf},
    str::FromStr,
};

use crate::base::{Error, Result, Secret};

#[derive(Debug, Clone)]
pub enum Location {
    Sqlite(PathBuf),
    /// The URL may hold a password.
    Postgres(Secret),
}

impl Location {
    /// What the URL names; without one, the usual file in the data folder.
    pub fn chosen(
        url: Option<&Secret>,
        data_dir: impl FnOnce() -> Result<PathBuf>,
    ) -> Result<Self> {
        match url {
            Some(url) => url
                .expose()
                .parse()
                .map_err(|e: Error| e.in_field("SWITCHBOARD_DATABASE_URL")),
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

    fn from_str(url: &str) -> Result<Self> {
        match url.trim().split_once(':') {
            Some(("postgres" | "postgresql", _)) => {
                Ok(Self::Postgres(url.trim().to_owned().into()))
            }
            Some(("sqlite", path)) if !path.is_empty() => {
                // Absolute, so that SQLite takes no name for a URI or for `:memory:`.
                let path = path::absolute(path.strip_prefix("//").unwrap_or(path));
                path.map(Self::Sqlite)
                    .map_err(|e| Error::invalid(format!("the database's path is wrong: {e}")))
            }
            _ => Err(Error::invalid(
                "a database URL is postgres://USER:PASSWORD@HOST/NAME or sqlite:PATH",
            )),
        }
    }
}
