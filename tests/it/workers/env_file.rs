//! `--env-file`, as people save it.

use super::*;

#[tokio::test]
async fn an_env_file_reads_the_same_however_it_was_saved() {
    let shop = Shop::open().await;
    let (id, clean) = (shop.add().await, shop.read("endpoint.env"));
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
        format!("\u{feff}{clean}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect(),
    ] {
        shop.write("saved.env", saved);
        assert_eq!(
            shop.server
                .cli("todo list --json --env-file saved.env")
                .await
                .json()["todos"][0]["id"],
            id
        );
    }
}

#[tokio::test]
async fn a_broken_env_file_is_refused_with_its_cause_and_without_its_key() {
    let shop = Shop::open().await;
    let Endpoint { url, token, .. } = &shop.endpoint;
    for (value, code, cause) in [
        (format!("Bearer {token}"), 1, "line 2 is not NAME=value"),
        (format!("\"{token}"), 1, "line 2 is not NAME=value"),
        (format!("“{token}”"), 2, "curly quote"),
        (String::new(), 2, "does not set SWITCHBOARD_ENDPOINT_TOKEN"),
    ] {
        shop.write(
            "endpoint.env",
            format!("SWITCHBOARD_MCP_URL={url}\nSWITCHBOARD_ENDPOINT_TOKEN={value}\n"),
        );
        let ran = shop.run("", "true").await;
        ran.fails(code, cause);
        assert!(!ran.stderr.contains(token));
    }
}

#[tokio::test]
async fn a_rotation_keeps_export_and_leaves_json_alone() {
    let shop = Shop::open().await;
    let rotate = async |file| {
        shop.server
            .cli(&format!(
                "endpoint rotate {} --env-file {file} -y",
                shop.endpoint.slug
            ))
            .await
    };
    shop.write(".mcp.json", "{}");
    rotate(".mcp.json").await.fails(1, "it is JSON");
    assert_eq!(
        (
            shop.read(".mcp.json").as_str(),
            shop.endpoint.tools().await.len()
        ),
        ("{}", 10)
    );

    shop.write(
        "endpoint.env",
        shop.read("endpoint.env")
            .replace("SWITCHBOARD_", "export SWITCHBOARD_"),
    );
    rotate("endpoint.env").await.ok();
    assert_eq!(
        shop.read("endpoint.env")
            .matches("export SWITCHBOARD_")
            .count(),
        2
    );
}
