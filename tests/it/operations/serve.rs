//! Settings and formats.

use std::collections::BTreeSet;

use super::*;

#[tokio::test]
async fn the_docs_list_every_setting_with_its_default() {
    let home = tempfile::tempdir().unwrap();
    let help = run(binary(home.path()).args(["serve", "--help"]), b"")
        .await
        .ok();
    let help = help.split_whitespace().collect::<Vec<_>>().join(" ");
    let page = doc("settings.md");
    let table = page
        .split("## ")
        .find(|section| section.starts_with("Settings"))
        .unwrap();
    // Split at its backticks, a row has the setting's name at 1 and its default at 3.
    let rows: Vec<Vec<_>> = table
        .lines()
        .filter(|line| line.starts_with("| `"))
        .map(|row| row.split('`').collect())
        .collect();

    let mut settings = BTreeSet::new();
    for entry in help.split("[env: SWITCHBOARD_").skip(1) {
        let (name, rest) = entry.split_once(']').unwrap();
        let name = name.trim_end_matches('=');
        let row = rows
            .iter()
            .find(|row| row[1] == name)
            .unwrap_or_else(|| panic!("{name} is not documented"));
        if let Some(default) = rest.strip_prefix(" [default: ") {
            assert_eq!(row.get(3).copied(), default.split(']').next(), "{name}");
        }
        settings.insert(name);
    }
    assert_eq!(settings, rows.iter().map(|row| row[1]).collect());
}

#[tokio::test]
async fn a_database_from_a_newer_version_is_refused_and_left_alone() {
    let server = Server::start().await;
    server.stop().await;
    server
        .db
        .execute("UPDATE installation SET format = 999")
        .await;
    for command in [&["serve"][..], &["db", "copy", "--to", "sqlite:copy.db"]] {
        run(&mut server.configured(command), b"")
            .await
            .fails(1, "newer Switchboard (format 999");
    }
    assert_eq!(
        server.db.number("SELECT format FROM installation").await,
        999
    );
}
