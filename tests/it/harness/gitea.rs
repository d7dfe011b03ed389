//! A real Gitea on a loopback port, with the user `ada` and her repository `ada/app`.

use std::{
    fs,
    net::TcpListener,
    os::unix::fs::{PermissionsExt, chown},
    path::Path,
    process::Stdio,
};

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::{Child, Command};

use super::{client, eventually, outside, run, send, text, unique};

const PASSWORD: &str = "only-for-tests";
const NOBODY: u32 = 65534;

/// Dropping it ends the process.
pub struct Gitea {
    api_url: String,
    http: reqwest::Client,
    _process: Child,
    _home: TempDir,
}

impl Gitea {
    pub async fn start() -> Self {
        let home = tempfile::tempdir().unwrap();
        let port = free_port();
        write_settings(home.path(), port);
        let create_user = format!(
            "admin user create --username ada --password {PASSWORD} --email ada@example.com \
             --must-change-password=false"
        );
        for arguments in ["migrate", &create_user] {
            run(&mut command(home.path(), arguments), b"").await.ok();
        }
        let process = command(home.path(), "web").stdout(Stdio::null()).spawn();
        let gitea = Self {
            api_url: format!("http://127.0.0.1:{port}/api/v1"),
            http: client(),
            _process: process.unwrap(),
            _home: home,
        };
        let version = format!("{}/version", gitea.api_url);
        eventually("Gitea listening", async || {
            gitea.http.get(&version).send().await.ok()
        })
        .await;
        let repository = json!({"name": "app", "auto_init": true, "default_branch": "main"});
        gitea.api("POST /user/repos", repository).await;
        gitea
    }

    /// Calls the API as ada. `line` is a method and a path, and the call must succeed.
    pub async fn api(&self, line: &str, body: Value) -> Value {
        let (method, path) = line.split_once(' ').unwrap();
        let request = self
            .http
            .request(method.parse().unwrap(), format!("{}{path}", self.api_url))
            .basic_auth("ada", Some(PASSWORD))
            .json(&body);
        send(request).await.ok()
    }

    /// Sends the repository's events to `url`. `content_type` is `json` or `form`.
    pub async fn add_webhook(&self, url: &str, secret: &str, content_type: &str) {
        let webhook = json!({
            "type": "gitea",
            "active": true,
            "events": ["create", "push", "issues", "pull_request", "release", "status"],
            "config": {"url": url, "secret": secret, "content_type": content_type},
        });
        self.api("POST /repos/ada/app/hooks", webhook).await;
    }

    /// Adds a new file to a branch that exists, and returns the commit's id.
    pub async fn commit(&self, branch: &str, file: &str) -> String {
        let change = json!({"branch": branch, "content": "aGVsbG8K", "message": unique()});
        let line = format!("POST /repos/ada/app/contents/{file}");
        text(&self.api(&line, change).await["commit"]["sha"])
    }
}

pub fn free_port() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.local_addr().unwrap().port()
}

/// Gitea refuses to run as root, so root runs it as nobody.
fn other_user() -> Option<u32> {
    rustix::process::geteuid().is_root().then_some(NOBODY)
}

fn write_settings(home: &Path, port: u16) {
    let folder = home.display();
    let settings = format!(
        "WORK_PATH = {folder}\n\
         [server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nDISABLE_SSH = true\nOFFLINE_MODE = true\n\
         [database]\nDB_TYPE = sqlite3\nPATH = {folder}/gitea.db\nSQLITE_JOURNAL_MODE = WAL\n\
         [security]\nINSTALL_LOCK = true\nPASSWORD_HASH_ALGO = pbkdf2_v1\n\
         [webhook]\nALLOWED_HOST_LIST = loopback\n\
         [cron.update_checker]\nENABLED = false\n"
    );
    let file = home.join("app.ini");
    fs::write(&file, settings).unwrap();
    fs::set_permissions(home, fs::Permissions::from_mode(0o755)).unwrap();
    for path in [home, &file] {
        chown(path, other_user(), other_user()).unwrap();
    }
}

fn command(home: &Path, arguments: &str) -> Command {
    let mut command = Command::new(outside::program("gitea"));
    command
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("HOME", home)
        .env("USER", "gitea")
        .current_dir(home)
        .args(arguments.split(' '))
        .arg("--config")
        .arg(home.join("app.ini"))
        .kill_on_drop(true);
    if let Some(user) = other_user() {
        command.uid(user).gid(user);
    }
    command
}
