//! Promises about the product as a whole: who may call what, what stays compatible, and that the docs are true.

mod compatibility;
mod docs;
mod formats;
mod indexes;
mod layers;
mod leaks;
mod overload;
mod permissions;
mod scene;

use std::path::{Path, PathBuf};

/// Every file under `folder` with this extension, and its text.
fn files(folder: &Path, extension: &str) -> Vec<(PathBuf, String)> {
    let mut paths: Vec<_> = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.sort();
    let read = |path: PathBuf| match path.extension() {
        _ if path.is_dir() => files(&path, extension),
        Some(found) if found == extension => {
            vec![(path.clone(), std::fs::read_to_string(path).unwrap())]
        }
        _ => Vec::new(),
    };
    paths.into_iter().flat_map(read).collect()
}

/// The first group of every match.
fn captures(pattern: &str, text: &str) -> Vec<String> {
    regex::Regex::new(pattern)
        .unwrap()
        .captures_iter(text)
        .map(|found| found[1].to_owned())
        .collect()
}
