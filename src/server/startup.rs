//! From settings to a node: the data folder, the database, the key and the socket.

use std::{
    fs::{self, File},
    io::{self, IsTerminal},
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::{TcpListener, TcpSocket};
use tracing_subscriber::{
    Layer, filter::Targets, fmt, layer::SubscriberExt, util::SubscriberInitExt,
};

use crate::{
    base::{Error, Result, Secret, Vault, files, random_hex},
    db::{Db, Location, Tx},
    node::{self, LogFormat, Node, Settings, Waiters},
};

const KEY_SETTING: &str = "SWITCHBOARD_SECRET_ENCRYPTION_KEY";

pub struct Started {
    pub node: Node,
    pub listener: TcpListener,
    pub data_dir: PathBuf,
    _only_server: Option<File>,
}

pub async fn start(settings: Settings) -> Result<Started> {
    log(&settings);
    let open_files = getrlimit(Resource::Nofile);
    if let Err(e) = setrlimit(
        Resource::Nofile,
        Rlimit {
            current: open_files.maximum,
            ..open_files
        },
    ) {
        tracing::debug!("the open-file limit stays as it was: {e}");
    }
    let (location, data_dir) = (
        settings.database()?,
        node::data_dir(settings.data_dir.as_deref())?,
    );
    let given_key = settings
        .secret_encryption_key
        .as_ref()
        .map(Vault::parse)
        .transpose()
        .map_err(|e| e.in_field(KEY_SETTING))?;
    if matches!(location, Location::Postgres(_)) && given_key.is_none() {
        return Err(Error::invalid(
            "PostgreSQL needs one, the same on every node; `openssl rand -hex 32` makes one",
        )
        .in_field(KEY_SETTING));
    }
    if settings.local_login || matches!(location, Location::Sqlite(_)) {
        files::make_private_dir(&data_dir).map_err(|e| e.in_field("SWITCHBOARD_DATA_DIR"))?;
    }
    let only_server = match &location {
        Location::Sqlite(path) => Some(claim_file(path)?),
        Location::Postgres(_) => None,
    };
    let listener = bind(&settings).map_err(|e| {
        Error::invalid(format!("cannot listen on {}: {e}", settings.addr))
            .in_field("SWITCHBOARD_ADDR")
    })?;

    let waiters = Arc::new(Waiters::default());
    let signalled = waiters.clone();
    let db = Db::open(
        &location,
        settings.database_connections.into(),
        Arc::new(move |signal| signalled.signal(signal)),
    )
    .await?;
    let key_path = data_dir.join("secret.key");
    let (vault, origin) = match given_key {
        Some(vault) => (vault, KEY_SETTING.into()),
        None => (
            key_file(&db, &key_path).await?,
            key_path.display().to_string(),
        ),
    };
    check_key(&db, &vault, origin).await?;
    let node = node::State::start(
        settings,
        listener.local_addr().map_err(Error::internal)?,
        db,
        vault,
        waiters,
    );
    Ok(Started {
        node,
        listener,
        data_dir,
        _only_server: only_server,
    })
}

/// Only our own lines: at debug level the libraries would log queries and requests whole.
fn log(settings: &Settings) {
    let lines = fmt::layer()
        .with_writer(io::stderr)
        .with_target(false)
        .log_internal_errors(false);
    let lines = match settings.log_format {
        LogFormat::Text => lines.with_ansi(io::stderr().is_terminal()).boxed(),
        LogFormat::Json => lines.json().flatten_event(true).boxed(),
    };
    tracing_subscriber::registry()
        .with(lines)
        .with(Targets::new().with_target("switchboard", settings.log_level))
        .init();
}

fn bind(settings: &Settings) -> io::Result<TcpListener> {
    let socket = if settings.addr.is_ipv4() {
        TcpSocket::new_v4()
    } else {
        TcpSocket::new_v6()
    }?;
    socket.set_reuseaddr(true)?;
    socket.bind(settings.addr)?;
    socket.listen(4096)
}

/// Makes the database file private, and this process its only server: a second would miss every wake-up.
fn claim_file(path: &Path) -> Result<File> {
    let open = |path: &Path| {
        File::options()
            .create(true)
            .append(true)
            .mode(0o600)
            .open(path)
            .map_err(|e| files::failure("open", path, e))
    };
    open(path)?;
    let lock = open(
        &path
            .canonicalize()
            .map_err(|e| files::failure("find", path, e))?
            .with_added_extension("lock"),
    )?;
    lock.try_lock().map(|()| lock).map_err(|_| {
        Error::conflict(format!(
            "another `switchboard serve` is using {}; stop it, choose another SWITCHBOARD_DATA_DIR, or use PostgreSQL for several nodes",
            path.display()
        ))
    })
}

async fn key_file(db: &Db, path: &Path) -> Result<Vault> {
    if !path.exists() {
        if db
            .lookup::<Option<Vec<u8>>>("SELECT key_check FROM installation", &[])
            .await?
            .flatten()
            .is_some()
        {
            return Err(Error::invalid(format!(
                "this database needs its key; restore {} or set {KEY_SETTING}",
                path.display()
            )));
        }
        files::write_private(path, &format!("{}\n", random_hex::<32>()))?;
    }
    let bytes = fs::read(path).map_err(|e| files::failure("read", path, e))?;
    let key = Secret::from(encoding_rs::UTF_8.decode(&bytes).0.into_owned());
    Vault::parse(&key).map_err(|_| {
        files::failure(
            "use",
            path,
            "it holds no key of 32 bytes; restore it from your copy",
        )
    })
}

/// The first key that a database meets is its key.
async fn check_key(db: &Db, vault: &Vault, origin: String) -> Result<()> {
    let ours = vault.mac("key check", b"").to_vec();
    let check = async move |tx: &Tx| {
        tx.execute(
            "UPDATE installation SET key_check = $1 WHERE key_check IS NULL",
            &[&ours],
        )
        .await?;
        if tx
            .one::<Vec<u8>>("SELECT key_check FROM installation", &[])
            .await?
            != ours
        {
            return Err(Error::invalid(
                "this key does not match the database; use the key that it was made with",
            )
            .in_field(origin));
        }
        Ok(())
    };
    db.legacy_write(check).await
}
