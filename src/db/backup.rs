//! A copy of a SQLite database that is in use.

use std::{
    fs::File,
    path::{Path, PathBuf},
    time::Duration,
};

use rusqlite::{Connection, OpenFlags};
use tempfile::TempPath;

use super::location::Location;
use crate::base::{Error, Fix, Result, files};

/// Writes one snapshot to `file`, and returns its size. A running server goes on writing meanwhile.
pub fn backup(database: &Location, file: &Path) -> Result<u64> {
    let Location::Sqlite(path) = database else {
        let fix = Fix::new("back it up with pg_dump, or").command("db copy --to sqlite:FILE");
        return Err(Error::invalid("this is PostgreSQL").with_fix(fix));
    };
    let source = open_existing(path)?;
    let draft = Draft::of(file)?;
    let failed = |error| files::failure("write", file, error);
    source
        .execute("VACUUM INTO ?1", [draft.path().to_string_lossy()])
        .map_err(failed)?;

    let copy = Connection::open(draft.path()).map_err(failed)?;
    let verdict: String = copy
        .query_row("PRAGMA quick_check(1)", [], |row| row.get(0))
        .map_err(failed)?;
    drop(copy);
    if verdict != "ok" {
        let cause = format!("the copy is damaged: {verdict}");
        return Err(files::failure("write", file, cause));
    }
    draft.keep()
}

/// Opens a database that exists already. SQLite would otherwise make an empty one.
pub(super) fn open_existing(path: &Path) -> Result<Connection> {
    if !path.is_file() {
        return Err(Error::invalid(format!(
            "there is no database at {}; set SWITCHBOARD_DATA_DIR or SWITCHBOARD_DATABASE_URL as for `serve`",
            path.display()
        )));
    }
    let open = || {
        let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        connection.busy_timeout(Duration::from_secs(30))?;
        connection.execute_batch("SELECT format FROM installation WHERE 0")?;
        Ok(connection)
    };
    open().map_err(|e: rusqlite::Error| files::failure("read a Switchboard database from", path, e))
}

/// A new, private database file, which gets its name only once it is whole and on disk.
pub(super) struct Draft {
    draft: TempPath,
    file: PathBuf,
}

impl Draft {
    pub fn of(file: &Path) -> Result<Self> {
        // SQLite would replay a log that another database left under this name.
        let log = PathBuf::from(format!("{}-wal", file.display()));
        for path in [file, &log] {
            if path.exists() {
                return Err(Error::conflict(format!(
                    "{} already exists; choose another name, or remove it",
                    path.display()
                )));
            }
        }
        let file =
            std::path::absolute(file).map_err(|error| files::failure("write", file, error))?;
        let draft = tempfile::Builder::new()
            .prefix("switchboard-")
            .suffix(".partial")
            .tempfile_in(file.parent().unwrap_or(&file))
            .map_err(|error| files::failure("write", &file, error.kind()))?
            .into_temp_path();
        Ok(Self { draft, file })
    }

    pub fn path(&self) -> &Path {
        &self.draft
    }

    /// Syncs the file and gives it its name. Returns its size.
    pub fn keep(self) -> Result<u64> {
        let Self { draft, file } = self;
        let keep = || {
            File::open(&draft)?.sync_all()?;
            draft.persist_noclobber(&file)?;
            File::open(file.parent().unwrap_or(&file))?.sync_all()?;
            Ok(file.metadata()?.len())
        };
        keep().map_err(|e: std::io::Error| files::failure("write", &file, e))
    }
}
