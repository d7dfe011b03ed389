//! The env file that a new key goes to.
//!
//! A key is shown once. So everything that could keep it from being written is tried before the
//! server is asked for it.

use std::{
    io::{self, Write},
    path::Path,
};

use serde_json::Value;

use crate::{
    base::{Fix, files},
    cli::{Outcome, env_file, input},
    endpoints::Reveal,
};

/// More than the two lines of a URL and a key need.
const ROOM_FOR_KEY: usize = 4096;

pub struct KeyFile {
    pending: files::Pending,
    /// What the file held before. Its other lines are kept.
    earlier: String,
}

impl KeyFile {
    /// Prepares a file that does not exist yet.
    pub fn create(path: &Path) -> Outcome<Self> {
        Self::prepare(path, String::new())
    }

    /// Prepares a file that may hold an earlier key.
    pub fn update(path: &Path) -> Outcome<Self> {
        // Replacing a link would leave the old key in the file that it points to.
        let Ok(target) = path.canonicalize() else {
            return Self::create(path);
        };
        if !target.is_file() {
            return Err(files::failure("write", path, "name a file").into());
        }
        let earlier = input::read_text(&target)?;
        if earlier.trim_start().starts_with('{') {
            let why = "it is JSON, not an env file; rotate without --env-file to be shown a new \
                       .mcp.json";
            return Err(files::failure("write", path, why).into());
        }
        Self::prepare(&target, earlier)
    }

    fn prepare(path: &Path, earlier: String) -> Outcome<Self> {
        let pending = files::Pending::at(path)?;
        try_writing_beside(path, earlier.len() + ROOM_FOR_KEY)
            .map_err(|error| files::failure("write", path, error.kind()))?;
        Ok(Self { pending, earlier })
    }

    /// Writes the key, and takes it out of the answer that `--json` prints.
    pub fn save(self, slug: &str, mcp_url: &str, reveal: &Reveal, answer: &mut Value) -> Outcome {
        let text = env_file::with_endpoint(&self.earlier, mcp_url, &reveal.token);
        let fix = Fix::new("the key was made but not saved, so get another")
            .command(format!("endpoint rotate {slug}"));
        self.pending
            .write(&text)
            .map_err(|error| error.with_fix(fix))?;
        if let Some(fields) = answer.as_object_mut() {
            fields.retain(|field, _| field != "token" && field != "mcp_json");
        }
        Ok(())
    }
}

/// An empty file can be made even on a full disk, so this writes some bytes to find out.
fn try_writing_beside(path: &Path, bytes: usize) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let mut trial = tempfile::tempfile_in(path.parent().unwrap_or(&path))?;
    trial.write_all(&vec![b'\n'; bytes])?;
    trial.sync_all()
}
