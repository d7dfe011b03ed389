//! Writing files that hold secrets. Only their owner can read them, and none is ever seen half
//! written.

use std::{
    fs::{self, DirBuilder, File},
    io::{self, Write},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
};

use tempfile::NamedTempFile;

use super::{Error, Result};

pub fn failure(doing: &str, path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!("cannot {doing} {}: {cause}", path.display()))
}

pub fn make_private_dir(path: &Path) -> Result<()> {
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(path)
        .map_err(|e| failure("make the folder", path, e))
}

/// A private file that is known to be writable before there is anything to put in it.
pub struct Pending {
    draft: NamedTempFile,
    path: PathBuf,
}

impl Pending {
    pub fn at(path: &Path) -> Result<Self> {
        let written = path.as_os_str().as_encoded_bytes();
        if path.is_dir() || written.ends_with(b"/") || matches!(written, b"" | b"-") {
            return Err(failure("write", path, "name a file"));
        }
        if let Err(error) = path.symlink_metadata()
            && error.kind() != io::ErrorKind::NotFound
        {
            return Err(failure("write", path, error));
        }
        let draft =
            NamedTempFile::new_in(folder(path)).map_err(|e| failure("write", path, e.kind()))?;
        Ok(Self {
            draft,
            path: path.into(),
        })
    }

    pub fn write(self, text: &str) -> Result<()> {
        let Self { mut draft, path } = self;
        let write = || {
            draft.write_all(text.as_bytes())?;
            draft.as_file().sync_all()?;
            draft.persist(&path)?;
            File::open(folder(&path))?.sync_all()
        };
        write().map_err(|e: io::Error| failure("write", &path, e))
    }
}

fn folder(path: &Path) -> &Path {
    match path.parent() {
        Some(parent) if !parent.as_os_str().is_empty() => parent,
        _ => Path::new("."),
    }
}

pub fn write_private(path: &Path, text: &str) -> Result<()> {
    Pending::at(path)?.write(text)
}

/// The running program, by a name that holds even after an upgrade has replaced its file.
pub fn this_program() -> io::Result<PathBuf> {
    if cfg!(target_os = "linux") {
        Ok("/proc/self/exe".into())
    } else {
        std::env::current_exe()
    }
}

/// Succeeds if the file is gone, whether or not it was there.
pub fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(e) if e.kind() != io::ErrorKind::NotFound => Err(failure("remove", path, e)),
        _ => Ok(()),
    }
}
