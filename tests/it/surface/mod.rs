//! Promises about the product as a whole: who may call what, what stays compatible, and that the docs are true.

mod canned_forge;
mod compatibility;
mod docs;
mod formats;
mod indexes;
mod layers;
mod leaks;
mod overload;
mod permissions;
mod release;
mod scene;
mod withheld;

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use crate::harness::outside::checkout;

/// Every file under `folder` with this extension, and its text.
fn files(folder: &Path, extension: &str) -> Vec<(PathBuf, String)> {
    let mut found = Vec::new();
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            found.extend(files(&path, extension));
        } else if path.extension().is_some_and(|own| own == extension) {
            let text = std::fs::read_to_string(&path).unwrap();
            found.push((path, text));
        }
    }
    found.sort();
    found
}

/// The path of every route that is not the operator API's, as the routers' source gives it. A
/// second spelling with a final slash is left out.
fn paths_outside_the_api() -> BTreeSet<String> {
    let mut paths = BTreeSet::new();
    for (_, source) in files(&checkout().join("src/server"), "rs") {
        paths.extend(captures(r#"\.route\(\s*"(/|/[^"]*[^/"])""#, &source));
    }
    paths
}

/// The first group of every match.
fn captures(pattern: &str, text: &str) -> Vec<String> {
    regex::Regex::new(pattern)
        .unwrap()
        .captures_iter(text)
        .map(|found| found[1].to_owned())
        .collect()
}
