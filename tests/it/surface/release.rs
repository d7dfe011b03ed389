//! The archives of a release.

use std::{fs, os::unix::fs::PermissionsExt};

use sha2::{Digest, Sha256};
use tokio::process::Command;

use crate::harness::{outside::checkout, *};

const TARGET: &str = "aarch64-apple-darwin";

/// A template of `[package.metadata.binstall]`, filled in as `cargo binstall` does.
fn binstall(key: &str) -> String {
    let manifest = fs::read_to_string(checkout().join("Cargo.toml")).unwrap();
    let manifest: toml::Table = toml::from_str(&manifest).unwrap();
    let template = manifest["package"]["metadata"]["binstall"][key].as_str();
    template
        .unwrap()
        .replace("{ name }", env!("CARGO_PKG_NAME"))
        .replace("{ version }", env!("CARGO_PKG_VERSION"))
        .replace("{ target }", TARGET)
        .replace("{ bin }", "switchboard")
}

#[tokio::test]
#[ignore = "needs shasum"]
async fn the_binary_is_packed_where_cargo_binstall_looks_on_sqlite() {
    let folder = tempfile::tempdir().unwrap();
    // A debug binary would take many seconds to compress.
    let program = format!(
        "#!/bin/sh\necho switchboard {}\n",
        env!("CARGO_PKG_VERSION")
    );
    let binary = folder.path().join("built");
    fs::write(&binary, &program).unwrap();
    fs::set_permissions(&binary, fs::Permissions::from_mode(0o755)).unwrap();
    let mut pack = Command::new(checkout().join("scripts/pack"));
    run(pack.arg(&binary).arg(TARGET).arg(folder.path()), b"")
        .await
        .ok();

    let url = binstall("pkg-url");
    let (_, name) = url.rsplit_once('/').unwrap();
    let archive = folder.path().join(name);
    let mut unpack = Command::new("tar");
    unpack.arg("-xzOf").arg(&archive).arg(binstall("bin-dir"));
    assert_eq!(run(&mut unpack, b"").await.ok(), program);

    let digest = hex::encode(Sha256::digest(fs::read(&archive).unwrap()));
    let checksum = fs::read_to_string(folder.path().join(format!("{name}.sha256"))).unwrap();
    assert_eq!(checksum, format!("{digest}  {name}\n"));
}
