//! A server on a fresh database, with rate limits off and everything else as it ships.

use std::{
    net::SocketAddr,
    process::Stdio,
    time::{Duration, Instant},
};

use serde_json::Value;
use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{Child, Command},
};

use crate::http::Connection;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Store {
    Sqlite,
    Postgres,
}

pub fn cluster_url() -> String {
    let url = std::env::var("TEST_DATABASE_URL")
        .expect("run this through scripts/bench, which starts PostgreSQL");
    // The peers' driver uses no TLS unless asked, so neither do we.
    format!(
        "{url}{}sslmode=disable",
        if url.contains('?') { '&' } else { '?' }
    )
}

/// Runs a script, and gives the first column of its last row.
pub async fn postgres(url: &str, sql: &str) -> Option<String> {
    let (client, connection) = tokio_postgres::connect(url, tokio_postgres::NoTls)
        .await
        .unwrap();
    tokio::spawn(connection);
    client
        .simple_query(sql)
        .await
        .unwrap()
        .iter()
        .rev()
        .find_map(|message| match message {
            tokio_postgres::SimpleQueryMessage::Row(row) => row.get(0).map(str::to_owned),
            _ => None,
        })
}

pub struct Server {
    pub addr: SocketAddr,
    pub store: Store,
    pub healthy_after: Duration,
    /// The operator's header.
    pub operator: String,
    database_url: String,
    command: Command,
    process: Child,
    /// Last, so that it is removed after the process has been killed.
    folder: TempDir,
}

impl Server {
    pub async fn start(store: Store, flags: &[&str]) -> Self {
        // Beside the build, because the temporary folder may be memory, where a sync costs nothing.
        let folder = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_switchboard"));
        command.args([
            "serve",
            "--addr=127.0.0.1:0",
            "--webhook-rate-rps=0",
            "--mcp-rate-rps=0",
            "--metrics-token=bench",
        ]);
        command
            .args(flags)
            .env_clear()
            .env("SWITCHBOARD_DATA_DIR", folder.path());
        let mut database_url = String::new();
        if store == Store::Postgres {
            for sql in [
                "DROP DATABASE IF EXISTS switchboard_bench WITH (FORCE)",
                "CREATE DATABASE switchboard_bench",
                "CHECKPOINT",
            ] {
                postgres(&cluster_url(), sql).await;
            }
            let mut url = url::Url::parse(&cluster_url()).unwrap();
            url.set_path("switchboard_bench");
            database_url = url.into();
            command.args([
                "--database-url",
                &database_url,
                "--secret-encryption-key",
                &"ab".repeat(32),
            ]);
        }
        command.stdout(Stdio::piped()).kill_on_drop(true);
        Self::launch(command, store, database_url, folder).await
    }

    async fn launch(
        mut command: Command,
        store: Store,
        database_url: String,
        folder: TempDir,
    ) -> Self {
        let started = Instant::now();
        let mut process = command.spawn().unwrap();
        let greeting = BufReader::new(process.stdout.take().unwrap())
            .lines()
            .next_line()
            .await
            .unwrap()
            .unwrap();
        let addr = greeting.split_once("http://").unwrap().1.parse().unwrap();
        Connection::open(addr)
            .await
            .call("GET /healthz", "", "")
            .await;
        let healthy_after = started.elapsed();
        let login: Value =
            serde_json::from_slice(&std::fs::read(folder.path().join("local.json")).unwrap())
                .unwrap();
        let operator = bearer(&login["access_token"]);
        Self {
            addr,
            store,
            healthy_after,
            operator,
            database_url,
            folder,
            command,
            process,
        }
    }

    /// Kills it, and starts it again on the same data.
    pub async fn restart(mut self) -> Self {
        self.process.kill().await.unwrap();
        Self::launch(self.command, self.store, self.database_url, self.folder).await
    }

    pub async fn api(&self, method: &str, path: &str, body: Value) -> Value {
        let (line, mut connection) = (
            format!("{method} /api/v1{path}"),
            Connection::open(self.addr).await,
        );
        serde_json::from_str(
            connection
                .call(&line, &self.operator, &body.to_string())
                .await,
        )
        .unwrap()
    }

    pub async fn cli(&self, arguments: &[&str]) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_switchboard"));
        command
            .args(arguments)
            .arg("--local")
            .env("SWITCHBOARD_DATA_DIR", self.folder.path());
        assert!(command.output().await.unwrap().status.success());
    }

    /// Runs a script on the server's database, behind its back.
    pub async fn sql(&self, sql: &str) {
        if self.store == Store::Postgres {
            postgres(&self.database_url, sql).await;
            return drop(postgres(&self.database_url, "VACUUM ANALYZE").await);
        }
        let database =
            rusqlite::Connection::open(self.folder.path().join("switchboard.db")).unwrap();
        database
            .execute_batch(&format!(
                "PRAGMA cache_size = -500000; {sql}; PRAGMA wal_checkpoint(TRUNCATE)"
            ))
            .unwrap();
    }

    /// Megabytes of the database and of its write-ahead log.
    pub async fn disk_mb(&self) -> [f64; 2] {
        let file = |name| {
            self.folder
                .path()
                .join(name)
                .metadata()
                .map_or(0.0, |file| file.len() as f64 / 1e6)
        };
        let query = async |sql| {
            postgres(&self.database_url, sql)
                .await
                .unwrap()
                .parse::<f64>()
                .unwrap()
                / 1e6
        };
        match self.store {
            Store::Sqlite => [file("switchboard.db"), file("switchboard.db-wal")],
            Store::Postgres => [
                query("SELECT pg_database_size(current_database())").await,
                query("SELECT sum(size) FROM pg_ls_waldir()").await,
            ],
        }
    }

    fn proc(&self, file: &str) -> String {
        std::fs::read_to_string(format!("/proc/{}/{file}", self.process.id().unwrap())).unwrap()
    }

    /// `VmRSS` for now, `VmHWM` for the peak.
    pub fn memory_mb(&self, field: &str) -> f64 {
        megabytes(&self.proc("status"), field)
    }

    /// What the children hold of their own. Their code is the server's.
    pub fn rule_workers_mb(&self) -> f64 {
        let parent = format!("\nPPid:\t{}\n", self.process.id().unwrap());
        let processes = std::fs::read_dir("/proc").unwrap().flatten();
        let statuses = processes
            .filter_map(|process| std::fs::read_to_string(process.path().join("status")).ok());
        statuses
            .filter(|status| status.contains(&parent))
            .map(|status| megabytes(&status, "RssAnon"))
            .sum()
    }

    pub fn cpu_seconds(&self) -> f64 {
        self.proc("stat")
            .split(' ')
            .skip(13)
            .take(2)
            .map(|ticks| ticks.parse::<f64>().unwrap() / 100.0)
            .sum()
    }
}

fn megabytes(status: &str, field: &str) -> f64 {
    status
        .split_once(field)
        .unwrap()
        .1
        .split_whitespace()
        .nth(1)
        .unwrap()
        .parse::<f64>()
        .unwrap()
        * 1024.0
        / 1e6
}

pub fn bearer(token: &Value) -> String {
    format!("authorization: Bearer {}\r\n", token.as_str().unwrap())
}

/// The path of a URL that the server handed out.
pub fn path(url: &Value) -> String {
    let url = url::Url::parse(url.as_str().unwrap()).unwrap();
    url[url::Position::BeforePath..].to_owned()
}
