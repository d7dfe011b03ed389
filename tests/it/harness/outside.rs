//! Programs and files from outside the project. `scripts/test` fetches the programs; plain `cargo test` goes without.

use std::{
    fs::File,
    io::Write,
    path::{Path, PathBuf},
};

use tokio::process::Command;

pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// One of the programs of `scripts/tools`. With `None` the test ends, and `scripts/test` reports a skip.
pub fn program(name: &str) -> Option<PathBuf> {
    let path = Path::new(&std::env::var_os("SWITCHBOARD_TEST_TOOLS")?)
        .join("bin")
        .join(name);
    if !path.exists() {
        let skip = format!(
            "{}: needs {name}",
            std::thread::current().name().unwrap_or_default()
        );
        assert!(std::env::var("CI").as_deref() != Ok("true"), "{skip}");
        if let Some(list) = std::env::var_os("SWITCHBOARD_TEST_SKIPS") {
            writeln!(
                File::options()
                    .create(true)
                    .append(true)
                    .open(list)
                    .unwrap(),
                "{skip}"
            )
            .unwrap();
        }
        return None;
    }
    Some(path)
}

/// A `.mjs` or `.py` script of `tests/outside`, ready to run.
pub fn script(name: &str) -> Option<Command> {
    let mut command = Command::new(program(if name.ends_with(".py") {
        "python"
    } else {
        "node"
    })?);
    command
        .arg(checkout().join("tests/outside").join(name))
        .kill_on_drop(true);
    Some(command)
}

/// Sample data that is not ours to ship, when it lies beside the checkout.
pub fn sample(path: &str) -> Option<PathBuf> {
    Some(checkout().join("../shared/samples").join(path)).filter(|path| path.exists())
}
