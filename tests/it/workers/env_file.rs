//! `--env-file`, as people save it.

use super::*;

#[tokio::test]
async fn an_env_file_reads_the_same_however_it_was_saved() {
    let fixture = Fixture::new().await;
    let id = fixture.add_todo().await;
    let clean = fixture.read("endpoint.env");
    for saved in [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")).into_bytes(),
        format!("# triage\n{clean}")
            .replace('\n', "\r")
            .into_bytes(),
        clean
            .replace("SWITCH", "\n  export SWITCH")
            .replace('=', " = ")
            .into_bytes(),
        format!("PROMPT=fix the bug\n{clean}INHERITED\n").into_bytes(),
        format!("GREETING=it's here\n{clean}OWNER=Ann's\n").into_bytes(),
        clean.replace('\n', "\u{200b}\n").into_bytes(),
        format!("\u{feff}{clean}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect(),
    ] {
        fixture.write("saved.env", saved);
        assert_eq!(
            fixture
                .server
                .cli("todo list --json --env-file saved.env")
                .await
                .json()["todos"][0]["id"],
            id
        );
    }
}

#[tokio::test]
async fn a_broken_env_file_is_refused_with_its_cause_and_without_its_key() {
    let fixture = Fixture::new().await;
    let Endpoint { url, token, .. } = &fixture.endpoint;
    for (value, code, cause) in [
        (format!("Bearer {token}"), 1, "line 2 is not NAME=value"),
        (format!("\"{token}"), 1, "line 2 is not NAME=value"),
        (format!("“{token}”"), 2, "curly quote"),
        (String::new(), 2, "does not set SWITCHBOARD_ENDPOINT_TOKEN"),
    ] {
        fixture.write(
            "endpoint.env",
            format!("SWITCHBOARD_MCP_URL={url}\nSWITCHBOARD_ENDPOINT_TOKEN={value}\n"),
        );
        let ran = fixture.run("", "true").await;
        ran.fails(code, cause);
        assert!(ran.stderr.contains("line 2"), "{ran:?}");
        assert!(!ran.stderr.contains(token));
    }
}

#[tokio::test]
async fn a_rotation_keeps_export_and_leaves_json_alone() {
    let fixture = Fixture::new().await;
    let rotate = async |file| {
        fixture
            .server
            .cli(&format!(
                "endpoint rotate {} --env-file {file} -y",
                fixture.endpoint.slug
            ))
            .await
    };
    fixture.write(".mcp.json", "{}");
    rotate(".mcp.json").await.fails(1, "it is JSON");
    assert_eq!(fixture.read(".mcp.json"), "{}");
    // The key still works.
    assert_eq!(fixture.endpoint.tools().await.len(), 10);

    fixture.write(
        "endpoint.env",
        fixture
            .read("endpoint.env")
            .replace("SWITCHBOARD_", "export SWITCHBOARD_"),
    );
    rotate("endpoint.env").await.ok();
    assert_eq!(
        fixture
            .read("endpoint.env")
            .matches("export SWITCHBOARD_")
            .count(),
        2
    );
}

#[tokio::test]
async fn a_tilde_is_the_home_folder_though_no_shell_has_expanded_it() {
    let fixture = Fixture::new().await;
    fixture
        .server
        .cli("endpoint vend other --env-file ~/other.env")
        .await
        .ok();
    assert!(fixture.read("other.env").contains("sbk_"));
    fixture
        .server
        .cli("todo list --env-file ~/other.env")
        .await
        .ok();
}
