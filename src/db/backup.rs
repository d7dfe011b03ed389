//! A copy of a SQLite database that is in use.

use std::{
    fs::File,
    path::{Path, PathBuf},
    time::Duration,
};

use rusqlite::{Connection, OpenFlags};
use tempfile::TempPath;

use super::Location;
use crate::base::{Error, Result, files};

/// Writes one snapshot to `file`, and gives its size. Writers are not held up.
pub fn backup(database: &Location, file: &Path) -> Result<u64> {
    let Location::Sqlite(path) = database else {
        return Err(Error::invalid(
            "this is PostgreSQL; back it up with pg_dump, or with `switchboard db copy --to sqlite:FILE`",
        ));
    };
    let (source, draft) = (open_existing(path)?, Draft::of(file)?);
    let failed = |e| files::failure("write", file, e);
    source
        .execute("VACUUM INTO ?1", [draft.path().to_string_lossy()])
        .map_err(failed)?;
    let check = |copy: Connection| {
        copy.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0))
    };
    match Connection::open(draft.path())
        .and_then(check)
        .map_err(failed)?
        .as_str()
    {
        "ok" => draft.keep(),
        damage => Err(files::failure(
            "write",
            file,
            format!("the copy is damaged: {damage}"),
        )),
    }
}

/// Opens a database to read it, and makes none where there is none.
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
        if let Some(taken) = [
            file.to_owned(),
            PathBuf::from(format!("{}-wal", file.display())),
        ]
        .iter()
        .find(|path| path.exists())
        {
            return Err(Error::conflict(format!(
                "{} already exists; choose another name, or remove it",
                taken.display()
            )));
        }
        let file = std::path::absolute(file).map_err(|e| files::failure("write", file, e))?;
        let draft = tempfile::Builder::new()
            .prefix("switchboard-")
            .suffix(".partial")
            .tempfile_in(file.parent().unwrap_or(&file));
        Ok(Self {
            draft: draft
                .map_err(|e| files::failure("write", &file, e.kind()))?
                .into_temp_path(),
            file,
        })
    }

    pub fn path(&self) -> &Path {
        &self.draft
    }

    /// Gives the file's size.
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
