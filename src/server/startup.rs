//! From settings to a node: the data folder, the socket, the database and the key.

use std::{
    fs::File,
    io,
    net::SocketAddr,
    path::{Path, PathBuf},
    sync::Arc,
};

use rustix::process::{Resource, getrlimit, setrlimit};
use tokio::net::{TcpListener, TcpSocket};

use crate::{
    base::{Error, Result, files},
    db::{self, Db, Location},
    encryption::KeySource,
    node::{self, Node, Settings, Waiters},
};

/// How many connections may wait in the kernel to be accepted.
const BACKLOG: u32 = 4096;
/// macOS reports no hard limit on open files, yet may refuse a soft limit above this `OPEN_MAX`.
const MOST_OPEN_FILES_ON_MACOS: u64 = 10_240;

pub struct Started {
    pub node: Node,
    pub listener: TcpListener,
    pub data_dir: PathBuf,
    _sqlite_lock: Option<File>,
}

pub async fn start(settings: Settings) -> Result<Started> {
    raise_open_file_limit();
    let location = settings.database()?;
    let data_dir = node::data_dir(settings.data_dir.as_deref())?;
    let given_key = settings.secret_encryption_key.as_ref();
    let key = KeySource::new(given_key, &location, &data_dir)?;

    if settings.local_login || matches!(location, Location::Sqlite(_)) {
        files::make_private_dir(&data_dir)
            .map_err(|error| error.in_field("SWITCHBOARD_DATA_DIR"))?;
    }
    let sqlite_lock = match &location {
        Location::Sqlite(path) => Some(lock_sqlite(path)?),
        Location::Postgres(_) => None,
    };
    let listener = bind(settings.addr).map_err(|error| {
        let cause = format!("cannot listen on {}: {error}", settings.addr);
        Error::invalid(cause).in_field("SWITCHBOARD_ADDR")
    })?;
    let addr = listener.local_addr().map_err(Error::internal)?;

    let waiters = Arc::new(Waiters::default());
    let db = open_database(&location, &settings, waiters.clone()).await?;
    let vault = key.unlock(&db).await?;
    Ok(Started {
        node: node::State::start(settings, addr, db, vault, waiters),
        listener,
        data_dir,
        _sqlite_lock: sqlite_lock,
    })
}

/// Each connection is an open file, and the soft limit is often only 1,024.
fn raise_open_file_limit() {
    let mut limit = getrlimit(Resource::Nofile);
    limit.current = match limit.maximum {
        None if cfg!(target_os = "macos") => limit
            .current
            .map(|current| current.max(MOST_OPEN_FILES_ON_MACOS)),
        maximum => maximum,
    };
    if let Err(error) = setrlimit(Resource::Nofile, limit) {
        tracing::debug!("the limit on open files stays as it was: {error}");
    }
}

/// Makes this process the file's only server, since a second one would miss every wake-up.
fn lock_sqlite(path: &Path) -> Result<File> {
    db::lock_sqlite_file(path)?.ok_or_else(|| {
        Error::conflict(format!(
            "another server is using {}; stop it, choose another SWITCHBOARD_DATA_DIR, \
             or use PostgreSQL for several nodes",
            path.display()
        ))
    })
}

fn bind(addr: SocketAddr) -> io::Result<TcpListener> {
    let socket = match addr {
        SocketAddr::V4(_) => TcpSocket::new_v4()?,
        SocketAddr::V6(_) => TcpSocket::new_v6()?,
    };
    socket.set_reuseaddr(true)?;
    socket.bind(addr)?;
    socket.listen(BACKLOG)
}

async fn open_database(
    location: &Location,
    settings: &Settings,
    waiters: Arc<Waiters>,
) -> Result<Db> {
    let connections = settings.database_connections.into();
    let on_signal = Arc::new(move |signal: &db::Signal| waiters.signal(signal));
    Db::open(location, connections, on_signal).await
}
