use std::{fs, os::unix::fs::symlink, path::PathBuf};

use super::{captures, files};
use crate::harness::{outside::checkout, *};

fn pages() -> Vec<(PathBuf, String)> {
    let top = ["README.md", "CONTRIBUTING.md", "CHANGELOG.md"].map(|name| checkout().join(name));
    top.into_iter()
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .chain(files(&checkout().join("docs"), "md"))
        .collect()
}

#[tokio::test]
async fn the_readmes_quickstart_ends_in_a_completed_todo() {
    let server = Server::start().await;
    let script = captures(r"(?s)```sh quickstart\n(.*?)```", &pages()[0].1).concat();
    // The home folder stands in for a clone that has been built.
    fs::create_dir_all(server.home().join("target/release")).unwrap();
    symlink(
        env!("CARGO_BIN_EXE_switchboard"),
        server.home().join("target/release/switchboard"),
    )
    .unwrap();
    symlink(checkout().join("examples"), server.home().join("examples")).unwrap();
    let mut shell = tokio::process::Command::new("bash");
    shell
        .args(["-euo", "pipefail", "-c", &script])
        .current_dir(server.home())
        .env_clear()
        .env("PATH", "/usr/bin:/bin");
    run(
        shell.env("SWITCHBOARD_DATA_DIR", server.home().join("data")),
        b"",
    )
    .await
    .ok();
    let todos = &server.get("/endpoints/demo/todos").await["todos"];
    assert_eq!(texts(todos, "state"), ["done"]);
    assert_eq!(
        todos[0]["title"],
        "Issue #41 opened in example/ledger — Totals are off by a cent after a refund"
    );
}

#[tokio::test]
async fn the_table_of_verbs_is_the_catalogue() {
    let catalogue = run(binary(checkout()).args(["verbs", "--json"]), b"")
        .await
        .json();
    let row = |verb: &Value| {
        format!(
            "| `{}` | {} | {} |\n",
            text(&verb["name"]),
            text(&verb["family"]),
            text(&verb["summary"])
        )
    };
    let table: String = catalogue["verbs"]
        .as_array()
        .unwrap()
        .iter()
        .map(row)
        .collect();
    assert!(
        fs::read_to_string(checkout().join("docs/terms.md"))
            .unwrap()
            .ends_with(&table),
        "docs/terms.md should end:\n{table}"
    );
}

/// The anchors that a forge gives to a page's headings.
fn anchors(page: &str) -> Vec<String> {
    let is_kept = |letter: char| letter.is_alphanumeric() || " -_".contains(letter);
    let mut anchors = captures(r"(?m)^#+ (.*)$", page);
    for anchor in &mut anchors {
        anchor.retain(is_kept);
        *anchor = anchor.to_lowercase().replace(' ', "-");
    }
    anchors
}

#[test]
fn every_link_to_a_heading_finds_it() {
    for (path, text) in pages() {
        for link in captures(r"\]\(([^):]*#[^)]+)\)", &text) {
            let (file, anchor) = link.split_once('#').unwrap();
            let target = match file {
                "" => text.clone(),
                _ => fs::read_to_string(path.with_file_name(file)).unwrap(),
            };
            let is_found = anchors(&target).contains(&anchor.to_owned());
            assert!(is_found, "{} links to {link}", path.display());
        }
    }
}

#[test]
fn every_link_leads_to_a_file_and_the_readme_leads_to_every_page() {
    for (path, text) in pages() {
        for link in captures(r"\]\(([^):#]+)[)#]", &text) {
            assert!(
                path.with_file_name(&link).exists(),
                "{} links to {link}",
                path.display()
            );
        }
    }
    let readme = &pages()[0].1;
    for (path, _) in files(&checkout().join("docs"), "md") {
        assert!(
            readme.contains(&format!("docs/{}", path.file_name().unwrap().display())),
            "{}",
            path.display()
        );
    }
}
