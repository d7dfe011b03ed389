//! A server's database, as seen from outside the server.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use tokio_postgres::{NoTls, SimpleQueryMessage};

const NAME: &str = "switchboard_bench";

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Store {
    Sqlite,
    Postgres,
}

impl fmt::Display for Store {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Sqlite => "SQLite",
            Self::Postgres => "PostgreSQL",
        })
    }
}

pub enum Database {
    Sqlite { path: PathBuf },
    Postgres { url: String },
}

pub struct DiskUse {
    pub database_mb: f64,
    pub log_mb: f64,
}

impl Database {
    pub async fn create(store: Store, data_dir: &Path) -> Self {
        if store == Store::Sqlite {
            let path = data_dir.join("switchboard.db");
            return Self::Sqlite { path };
        }
        clear_cluster().await;
        postgres(&cluster_url(), &format!("CREATE DATABASE {NAME}")).await;
        let mut url = url::Url::parse(&cluster_url()).unwrap();
        url.set_path(NAME);
        Self::Postgres { url: url.into() }
    }

    /// Runs a script that adds many rows, and lets the database settle.
    pub async fn load(&self, script: &str) {
        match self {
            Self::Sqlite { path } => {
                let connection = rusqlite::Connection::open(path).unwrap();
                let large_cache = "PRAGMA cache_size = -500000";
                for sql in [large_cache, script, "PRAGMA wal_checkpoint(TRUNCATE)"] {
                    connection.execute_batch(sql).unwrap();
                }
            }
            Self::Postgres { url } => {
                postgres(url, script).await;
                postgres(url, "VACUUM ANALYZE").await;
            }
        }
    }

    /// Runs a query that gives one number.
    pub async fn number(&self, sql: &str) -> f64 {
        match self {
            Self::Sqlite { path } => {
                let connection = rusqlite::Connection::open(path).unwrap();
                connection.query_row(sql, [], |row| row.get(0)).unwrap()
            }
            Self::Postgres { url } => postgres(url, sql).await.unwrap().parse().unwrap(),
        }
    }

    /// The size of the database and of its write-ahead log.
    pub async fn disk_use(&self) -> DiskUse {
        let file_size = |path: &Path| path.metadata().map_or(0.0, |file| file.len() as f64);
        let (database, log) = match self {
            Self::Sqlite { path } => (file_size(path), file_size(&path.with_extension("db-wal"))),
            Self::Postgres { .. } => {
                let database = "SELECT pg_database_size(current_database())";
                let log = "SELECT sum(size) FROM pg_ls_waldir()";
                (self.number(database).await, self.number(log).await)
            }
        };
        DiskUse {
            database_mb: database / 1e6,
            log_mb: log / 1e6,
        }
    }
}

pub fn cluster_url() -> String {
    let url = std::env::var("TEST_DATABASE_URL")
        .expect("run this through scripts/bench, which starts PostgreSQL");
    let separator = if url.contains('?') { '&' } else { '?' };
    // The peers' driver uses no TLS unless asked, so neither does the server.
    format!("{url}{separator}sslmode=disable")
}

/// Leaves PostgreSQL no work from an earlier round to do during the next.
pub async fn clear_cluster() {
    let drop = format!("DROP DATABASE IF EXISTS {NAME} WITH (FORCE)");
    postgres(&cluster_url(), &drop).await;
    postgres(&cluster_url(), "CHECKPOINT").await;
}

/// Runs a script, and returns the first column of its first row.
async fn postgres(url: &str, script: &str) -> Option<String> {
    let (client, connection) = tokio_postgres::connect(url, NoTls).await.unwrap();
    tokio::spawn(connection);
    for message in client.simple_query(script).await.unwrap() {
        if let SimpleQueryMessage::Row(row) = message {
            return row.get(0).map(str::to_owned);
        }
    }
    None
}
