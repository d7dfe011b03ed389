//! The real binary: as a server, and as the CLI.

use std::{
    fs::{self, File},
    ops::Deref,
    path::PathBuf,
    process::Stdio,
    sync::{Arc, Mutex},
    time::Duration,
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use sha2::{Digest, Sha256};
use tempfile::TempDir;
use tokio::{
    io::AsyncWriteExt,
    process::{Child, Command},
};

use super::{Database, Operator, PATIENCE, client, eventually, text, unique};

const KEY: &str = "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f";

/// `switchboard`, with no setting of the machine's, at home in `home`.
pub fn binary(home: &std::path::Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_switchboard"));
    command
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("HOME", home);
    command
        .current_dir(home)
        .stdin(Stdio::null())
        .kill_on_drop(true);
    command
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// Runs a program to its end with this standard input.
pub async fn run(command: &mut Command, stdin: &[u8]) -> Ran {
    run_within(4 * PATIENCE, command, stdin).await
}

/// The same for a program that may take longer than most.
pub async fn run_within(limit: Duration, command: &mut Command, stdin: &[u8]) -> Ran {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    let mut input = child.stdin.take().unwrap();
    let stdin = stdin.to_vec();
    tokio::spawn(async move { input.write_all(&stdin).await });
    let output = tokio::time::timeout(limit, child.wait_with_output())
        .await
        .expect("the program hung")
        .unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Ran {
        code: output.status.code().unwrap_or(-1),
        stdout,
        stderr,
    }
}

impl Ran {
    /// The standard output of a run that must succeed.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }

    /// Asserts this exit code, with `words` on standard error.
    #[track_caller]
    pub fn fails(&self, code: i32, words: &str) {
        assert!(
            self.code == code && self.stderr.contains(words),
            "wanted {code} and {words:?}, got {self:?}"
        );
    }
}

/// A running `serve`, usable as its local operator. The test fails if it logs an error or panics.
#[derive(Clone)]
pub struct Server {
    operator: Operator,
    process: Arc<Process>,
    pub db: Arc<Database>,
}

struct Process {
    child: Mutex<Option<Child>>,
    settings: Mutex<Vec<(String, String)>>,
    home: TempDir,
}

impl Deref for Server {
    type Target = Operator;

    fn deref(&self) -> &Operator {
        &self.operator
    }
}

impl Server {
    pub async fn start() -> Self {
        Self::with(&[]).await
    }

    /// Settings are named without `SWITCHBOARD_`. Rate limits are off unless set.
    pub async fn with(settings: &[(&str, &str)]) -> Self {
        Self::on(Database::postgres().await.map(Arc::new), settings).await
    }

    /// On this database; with `None`, on SQLite in the data folder.
    pub async fn on(db: Option<Arc<Database>>, settings: &[(&str, &str)]) -> Self {
        let home = tempfile::tempdir().unwrap();
        let url = db.as_ref().map(|db| db.url_without_tls());
        let mut all = vec![
            ("ADDR", "127.0.0.1:0"),
            ("WEBHOOK_RATE_RPS", "0"),
            ("MCP_RATE_RPS", "0"),
        ];
        if let Some(url) = &url {
            all.push(("DATABASE_URL", url));
            all.push(("SECRET_ENCRYPTION_KEY", KEY));
        }
        let db = db
            .unwrap_or_else(|| Arc::new(Database::Sqlite(home.path().join("data/switchboard.db"))));
        let process = Arc::new(Process {
            child: Mutex::default(),
            settings: Mutex::default(),
            home,
        });
        let mut server = Self {
            operator: Operator {
                url: String::new(),
                token: String::new(),
                http: client(),
            },
            process,
            db,
        };
        for (name, value) in all.iter().chain(settings) {
            server.set(name, value);
        }
        server.operator.url = server.resume().await;
        server.set("ADDR", server.url.trim_start_matches("http://"));
        if let Ok(login) = fs::read(server.home().join("data/local.json")) {
            server.operator.token =
                text(&serde_json::from_slice::<Value>(&login).unwrap()["access_token"]);
        }
        server
    }

    /// Another node on PostgreSQL. SQLite has only one, so there it is this one again.
    pub async fn another_node(&self) -> Self {
        if matches!(*self.db, Database::Sqlite(_)) {
            return self.clone();
        }
        let settings = self.process.settings.lock().unwrap().clone();
        let shared: Vec<_> = settings
            .iter()
            .filter(|(name, _)| name != "ADDR")
            .map(|(name, value)| (&**name, &**value))
            .collect();
        Self::on(Some(self.db.clone()), &shared).await
    }

    /// Changes a setting for the next start.
    pub fn set(&self, name: &str, value: &str) {
        self.process
            .settings
            .lock()
            .unwrap()
            .push((name.into(), value.into()));
    }

    /// The CLI's working and home folder. The data folder is `data` in it.
    pub fn home(&self) -> PathBuf {
        self.process.home.path().into()
    }

    /// The CLI, with this server's local login.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = binary(&self.home());
        command
            .env("SWITCHBOARD_DATA_DIR", self.home().join("data"))
            .args(arguments);
        command
    }

    /// The same, with all the server's settings too.
    pub fn configured(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(arguments);
        for (name, value) in self.process.settings.lock().unwrap().iter() {
            command.env(format!("SWITCHBOARD_{name}"), value);
        }
        command
    }

    /// Runs a command line, split as a shell would, without the word `switchboard`.
    pub async fn cli(&self, line: &str) -> Ran {
        run(self.command(&[]).args(shlex::split(line).unwrap()), b"").await
    }

    /// Starts the process, at the address that it had before, and gives its URL.
    pub async fn resume(&self) -> String {
        let start = self.log().len();
        let log = File::options()
            .create(true)
            .append(true)
            .open(self.home().join("log"))
            .unwrap();
        let mut child = self
            .configured(&["serve"])
            .stdout(log.try_clone().unwrap())
            .stderr(log)
            .spawn()
            .unwrap();
        let url = eventually("the server listening", async || {
            assert!(
                child.try_wait().unwrap().is_none(),
                "the server stopped: {}",
                self.log()
            );
            let line = self.log()[start..]
                .split_inclusive('\n')
                .find(|line| line.contains("listening") && line.ends_with('\n'))?
                .to_owned();
            line[line.find("http://")?..]
                .split(['"', '\n'])
                .next()
                .map(str::to_owned)
        })
        .await;
        *self.process.child.lock().unwrap() = Some(child);
        url
    }

    pub fn pid(&self) -> u32 {
        self.process
            .child
            .lock()
            .unwrap()
            .as_ref()
            .and_then(Child::id)
            .unwrap()
    }

    async fn end(&self, signal: Signal) -> Option<i32> {
        kill_process(Pid::from_raw(self.pid() as i32).unwrap(), signal).unwrap();
        let mut child = self.process.child.lock().unwrap().take().unwrap();
        tokio::time::timeout(PATIENCE, child.wait())
            .await
            .expect("the server did not stop")
            .unwrap()
            .code()
    }

    /// `kill -9`.
    pub async fn kill(&self) {
        self.end(Signal::KILL).await;
    }

    /// SIGTERM, which must end it with 0.
    pub async fn stop(&self) {
        assert_eq!(self.end(Signal::TERM).await, Some(0), "{}", self.log());
    }

    pub fn log(&self) -> String {
        self.process.log()
    }

    /// Moves the database's clock on, for every node.
    pub async fn advance(&self, seconds: i64) {
        self.db
            .execute(&format!(
                "UPDATE installation SET clock_shift = clock_shift + {}",
                seconds * 1000
            ))
            .await;
    }

    /// A second owner, as signing in would make one.
    pub async fn another_owner(&self) -> Operator {
        let id = unique();
        let token = format!("sbo_{}", unique());
        let hash = self.db.blob(&Sha256::digest(&token));
        let credential = format!(
            "(id, hash, kind, owner_id, created_at) VALUES ('cr_{id}', {hash}, 'operator', 'own_{id}', 0)"
        );
        self.db
            .execute(&format!(
                "INSERT INTO owners (id) VALUES ('own_{id}'); INSERT INTO credentials {credential}"
            ))
            .await;
        Operator {
            token,
            ..self.operator.clone()
        }
    }
}

impl Process {
    fn log(&self) -> String {
        fs::read_to_string(self.home.path().join("log")).unwrap_or_default()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let log = self.log();
        if std::thread::panicking() {
            let tail = log.ceil_char_boundary(log.len().saturating_sub(3000));
            eprintln!("server log:\n{}", &log[tail..]);
            return;
        }
        let has_fault = log.contains("ERROR") || log.contains("panicked");
        assert!(!has_fault, "the server logged a fault:\n{log}");
    }
}
