//! A server on a fresh database.

use std::{
    fs,
    net::SocketAddr,
    path::{Path, PathBuf},
    process::Stdio,
    time::{Duration, Instant},
};

use serde_json::Value;
use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{Child, Command},
};

use crate::{
    database::{Database, Store},
    http::{Connection, bearer},
    machine::Process,
};

pub const METRICS_TOKEN: &str = "bench";

/// How to start a server. Unless it is changed, rate limits are off and all else is as it ships.
#[derive(Clone)]
pub struct Launch {
    /// How the tables name it.
    pub name: String,
    pub flags: Vec<&'static str>,
    pub open_file_limit: Option<u32>,
    binary: PathBuf,
    store: Store,
}

impl Launch {
    pub fn this_build(store: Store) -> Self {
        Self {
            name: format!("Switchboard on {store}"),
            ..Self::of(Path::new(env!("CARGO_BIN_EXE_switchboard")), store)
        }
    }

    pub fn of(binary: &Path, store: Store) -> Self {
        Self {
            name: format!("{} on {store}", binary.display()),
            flags: vec!["--webhook-rate-rps=0", "--mcp-rate-rps=0"],
            open_file_limit: None,
            binary: binary.to_owned(),
            store,
        }
    }

    pub fn store(&self) -> Store {
        self.store
    }

    pub async fn start(&self) -> Server {
        // This is beside the build, because the temporary folder may be memory, where a sync is free.
        let data_dir = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let database = Database::create(self.store, data_dir.path()).await;
        let any_port = SocketAddr::from(([127, 0, 0, 1], 0));
        self.start_on(any_port, database, data_dir).await
    }

    async fn start_on(&self, addr: SocketAddr, database: Database, data_dir: TempDir) -> Server {
        let mut command = self.command(addr, &database, data_dir.path());
        let began = Instant::now();
        let mut child = command.spawn().unwrap();
        let addr = read_address(&mut child).await;
        let mut connection = Connection::open(addr).await;
        connection.call("GET /healthz", "", "").await;
        let healthy_after = began.elapsed();

        let login = fs::read(data_dir.path().join("local.json")).unwrap();
        let login: Value = serde_json::from_slice(&login).unwrap();
        Server {
            addr,
            healthy_after,
            operator_header: bearer(&login["access_token"]),
            database,
            launch: self.clone(),
            child,
            data_dir,
        }
    }

    fn command(&self, addr: SocketAddr, database: &Database, data_dir: &Path) -> Command {
        let mut command = Command::new(&self.binary);
        if let Some(limit) = self.open_file_limit {
            let script = format!(r#"ulimit -n {limit} && exec "$0" "$@""#);
            command = Command::new("/bin/sh");
            command.args(["-c", &script]).arg(&self.binary);
        }
        command
            .arg("serve")
            .args(&self.flags)
            .env_clear()
            .env("SWITCHBOARD_ADDR", addr.to_string())
            .env("SWITCHBOARD_DATA_DIR", data_dir)
            .env("SWITCHBOARD_METRICS_TOKEN", METRICS_TOKEN)
            .stdout(Stdio::piped())
            .kill_on_drop(true);
        if let Database::Postgres { url } = database {
            command
                .env("SWITCHBOARD_DATABASE_URL", url)
                .env("SWITCHBOARD_SECRET_ENCRYPTION_KEY", "ab".repeat(32));
        }
        command
    }
}

/// The server's first line ends in its URL.
async fn read_address(child: &mut Child) -> SocketAddr {
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let first_line = lines.next_line().await.unwrap();
    let first_line = first_line.expect("the server did not start");
    let (_, addr) = first_line.split_once("http://").unwrap();
    addr.parse().unwrap()
}

pub struct Server {
    pub addr: SocketAddr,
    pub healthy_after: Duration,
    pub operator_header: String,
    pub database: Database,
    launch: Launch,
    child: Child,
    /// This comes last, so that it is removed after the process has been killed.
    data_dir: TempDir,
}

impl Server {
    /// Kills it, and starts it again at the same address with the same data.
    pub async fn restart(mut self) -> Self {
        self.child.kill().await.unwrap();
        self.launch
            .start_on(self.addr, self.database, self.data_dir)
            .await
    }

    /// Waits for the server to end. A child's processor time is added to ours when it is waited for,
    /// which must not happen while a later load generator is being timed.
    pub async fn stop(mut self) {
        self.child.kill().await.unwrap();
    }

    pub fn binary(&self) -> &Path {
        &self.launch.binary
    }

    pub fn process(&self) -> Process {
        Process {
            id: self.child.id().unwrap(),
        }
    }

    pub async fn connect(&self) -> Connection {
        Connection::open(self.addr).await
    }

    pub async fn api(&self, method: &str, path: &str, body: Value) -> Value {
        let line = format!("{method} /api/v1{path}");
        let body = body.to_string();
        let mut connection = self.connect().await;
        let answer = connection.call(&line, &self.operator_header, &body).await;
        serde_json::from_str(answer.body).unwrap()
    }

    pub async fn cli(&self, arguments: &[&str]) {
        let mut command = Command::new(&self.launch.binary);
        command
            .args(arguments)
            .arg("--local")
            .env("SWITCHBOARD_DATA_DIR", self.data_dir.path());
        assert!(command.output().await.unwrap().status.success());
    }
}
