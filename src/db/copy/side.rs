//! One end of a copy: a connection in a transaction, with no deadline, that streams whole tables.

use std::{path::Path, pin::pin};

use futures_util::TryStreamExt;
use rusqlite::{Connection, params_from_iter};
use tokio_postgres::{Client, binary_copy::BinaryCopyInWriter};

use super::tables::Table;
use crate::{
    base::{Error, Result, Secret},
    db::{
        backup::open_existing,
        cell::Cell,
        location::Location,
        postgres::{self, Connector},
    },
};

const NO_DEADLINE: &str =
    "SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0";

type Row = Vec<Cell<'static>>;

pub enum Side {
    Sqlite(Connection),
    Postgres(Client),
}

fn failed(cause: impl std::error::Error + 'static) -> Error {
    Error::invalid(format!("the copy failed: {}", postgres::describe(&cause)))
}

impl Side {
    /// Sees the database as it is at its first read, whatever is written meanwhile.
    pub async fn snapshot(location: &Location) -> Result<Self> {
        let side = match location {
            Location::Sqlite(path) => Self::Sqlite(open_existing(path)?),
            Location::Postgres(url) => Self::Postgres(Connector::new(url)?.client().await?),
        };
        let begin = match side {
            Self::Sqlite(_) => "BEGIN".to_owned(),
            Self::Postgres(_) => {
                format!("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {NO_DEADLINE}")
            }
        };
        side.script(&begin).await?;
        Ok(side)
    }

    /// The file is a draft that is thrown away on failure, so it needs no journal.
    pub fn new_file(path: &Path) -> Result<Self> {
        let connection = Connection::open(path).map_err(failed)?;
        let begin = "PRAGMA journal_mode = OFF; PRAGMA foreign_keys = OFF; PRAGMA cache_size = -64000; BEGIN";
        connection.execute_batch(begin).map_err(failed)?;
        Ok(Self::Sqlite(connection))
    }

    pub async fn empty_database(url: &Secret) -> Result<Self> {
        let client = Connector::new(url)?.client().await?;
        postgres::require_utf8(&client).await?;
        let side = Self::Postgres(client);
        side.script(&format!("BEGIN; {NO_DEADLINE}")).await?;
        if side
            .number("SELECT count(to_regclass('installation'))")
            .await?
            > 0
        {
            return Err(Error::conflict(
                "the target is not empty: Switchboard has been run on it; create a new database",
            ));
        }
        Ok(side)
    }

    pub async fn script(&self, sql: &str) -> Result<()> {
        match self {
            Self::Sqlite(connection) => connection.execute_batch(sql).map_err(failed),
            Self::Postgres(client) => client
                .batch_execute(&postgres::TYPES.translate(sql))
                .await
                .map_err(failed),
        }
    }

    pub async fn number(&self, sql: &str) -> Result<i64> {
        match self {
            Self::Sqlite(connection) => connection
                .query_row(sql, [], |row| row.get(0))
                .map_err(failed),
            Self::Postgres(client) => client
                .query_one(sql, &[])
                .await
                .and_then(|row| row.try_get(0))
                .map_err(failed),
        }
    }

    pub async fn count(&self, table: &Table) -> Result<i64> {
        self.number(&format!("SELECT count(*) FROM {}", table.name))
            .await
    }

    /// The largest number that has been given out in this column; 0 if none has.
    pub async fn last_number(&self, table: &Table, column: &str) -> Result<i64> {
        let name = &table.name;
        let last = match self {
            Self::Sqlite(_) => format!("SELECT seq FROM sqlite_sequence WHERE name = '{name}'"),
            Self::Postgres(_) => {
                format!("pg_sequence_last_value(pg_get_serial_sequence('{name}', '{column}'))")
            }
        };
        self.number(&format!("SELECT coalesce(({last}), 0)")).await
    }

    pub async fn set_last_number(&self, table: &Table, column: &str, last: i64) -> Result<()> {
        if last == 0 {
            return Ok(());
        }
        let name = &table.name;
        let script = match self {
            Self::Sqlite(_) => format!(
                "DELETE FROM sqlite_sequence WHERE name = '{name}';
                 INSERT INTO sqlite_sequence VALUES ('{name}', {last})"
            ),
            Self::Postgres(_) => {
                format!("SELECT setval(pg_get_serial_sequence('{name}', '{column}'), {last})")
            }
        };
        self.script(&script).await
    }

    /// Streams a table to `target`, and calls `on_row` for each row.
    pub async fn send(&self, table: &Table, target: &Self, mut on_row: impl FnMut()) -> Result<()> {
        let name = &table.name;
        let columns = &table.columns;
        match target {
            Self::Sqlite(connection) => {
                let placeholders = vec!["?"; table.types.len()].join(", ");
                let insert = format!("INSERT INTO {name} ({columns}) VALUES ({placeholders})");
                let mut insert = connection.prepare(&insert).map_err(failed)?;
                let insert_row = async |row: Row| {
                    insert.execute(params_from_iter(&row)).map_err(failed)?;
                    on_row();
                    Ok(())
                };
                self.each_row(table, insert_row).await
            }
            // References are checked when COPY ends, so a credential may come before its parent.
            Self::Postgres(client) => {
                let copy = format!("COPY {name} ({columns}) FROM STDIN BINARY");
                let sink = client.copy_in(&copy).await.map_err(failed)?;
                let mut writer = pin!(BinaryCopyInWriter::new(sink, &table.types));
                let write_row = async |row: Row| {
                    writer.as_mut().write_raw(row).await.map_err(failed)?;
                    on_row();
                    Ok(())
                };
                self.each_row(table, write_row).await?;
                writer.finish().await.map_err(failed)?;
                Ok(())
            }
        }
    }

    async fn each_row(
        &self,
        table: &Table,
        mut take: impl AsyncFnMut(Row) -> Result<()>,
    ) -> Result<()> {
        let select = format!("SELECT {} FROM {}", table.columns, table.name);
        let width = table.types.len();
        match self {
            Self::Sqlite(connection) => {
                let mut select = connection.prepare(&select).map_err(failed)?;
                let cells_of =
                    |row: &rusqlite::Row| (0..width).map(|column| row.get(column)).collect();
                for row in select.query_map([], cells_of).map_err(failed)? {
                    take(row.map_err(failed)?).await?;
                }
            }
            Self::Postgres(client) => {
                let no_params: [i64; 0] = [];
                let rows = client.query_raw(&select, no_params).await.map_err(failed)?;
                let mut rows = pin!(rows);
                while let Some(row) = rows.try_next().await.map_err(failed)? {
                    let cells: Result<Row, _> =
                        (0..width).map(|column| row.try_get(column)).collect();
                    take(cells.map_err(failed)?).await?;
                }
            }
        }
        Ok(())
    }

    pub async fn commit(self, tables: &[Table]) -> Result<()> {
        // Until it has statistics, PostgreSQL plans as if the tables were still empty.
        if let Self::Postgres(_) = self {
            for table in tables {
                self.script(&format!("ANALYZE {}", table.name)).await?;
            }
        }
        self.script("COMMIT").await
    }
}
