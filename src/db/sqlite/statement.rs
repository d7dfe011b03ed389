//! Running one statement on a connection.

use rusqlite::{
    ErrorCode,
    types::{Assign, ValueRef},
};

use crate::{
    base::{Error, Result},
    db::{
        cell::{Cell, Output},
        dialect::Dialect,
        outage::{disk_full, unavailable},
    },
};

pub static DIALECT: Dialect = Dialect::new(&[
    ("IN numbers($1)", "IN (SELECT value FROM json_each($1))"),
    ("IN ids($1)", "IN (SELECT value FROM json_each($1))"),
    ("IN keys($1)", "IN (SELECT value FROM json_each($1))"),
    // SQLite numbers `$n` by first appearance, and `?n` by n.
    ("$", "?"),
    (" SKIP LOCKED", ""),
    ("FOR UPDATE", ""),
    // `round` would print the number as text and parse it again.
    (
        "now_ms()",
        "(SELECT CAST(unixepoch('subsec') * 1000 + 0.5 AS INTEGER) + clock_shift FROM installation)",
    ),
]);

pub fn script(connection: &rusqlite::Connection, sql: &str) -> Result<()> {
    connection.execute_batch(sql).map_err(failure)
}

pub fn run(connection: &rusqlite::Connection, sql: &str, params: &[Cell]) -> Result<Output> {
    let rows = query(connection, sql, params).map_err(failure)?;
    Ok(Output {
        rows,
        changed: connection.changes(),
    })
}

fn query(
    connection: &rusqlite::Connection,
    sql: &str,
    params: &[Cell],
) -> rusqlite::Result<Vec<Vec<Cell<'static>>>> {
    let mut statement = connection.prepare_cached(sql)?;
    let width = statement.column_count();
    let cells_of = |row: &rusqlite::Row| (0..width).map(|column| row.get(column)).collect();
    let rows = statement.query_map(rusqlite::params_from_iter(params), cells_of)?;
    rows.collect()
}

pub fn failure(error: rusqlite::Error) -> Error {
    match error.sqlite_error_code() {
        Some(ErrorCode::DiskFull) => disk_full(error),
        Some(
            ErrorCode::CannotOpen
            | ErrorCode::DatabaseBusy
            | ErrorCode::DatabaseLocked
            | ErrorCode::FileLockingProtocolFailed
            | ErrorCode::OutOfMemory
            | ErrorCode::ReadOnly
            | ErrorCode::SystemIoFailure,
        ) => unavailable(error),
        _ => Error::internal(error),
    }
}

impl rusqlite::ToSql for Cell<'_> {
    fn to_sql(&self, parameter: Assign) -> rusqlite::Result<()> {
        match self {
            Cell::Null => parameter.assign_null(),
            Cell::Int(number) => parameter.assign_int(*number),
            Cell::Text(text) => parameter.assign_transient_text(text),
            Cell::Bytes(bytes) => parameter.assign_transient_blob(bytes),
        }
    }
}

impl rusqlite::types::FromSql for Cell<'static> {
    fn column_result(value: ValueRef<'_>) -> rusqlite::types::FromSqlResult<Self> {
        Ok(match value {
            ValueRef::Null => Cell::Null,
            ValueRef::Text(_) => Cell::Text(value.as_str()?.to_owned().into()),
            ValueRef::Blob(bytes) => Cell::Bytes(bytes.to_vec().into()),
            ValueRef::Integer(_) | ValueRef::Real(_) => Cell::Int(value.as_i64()?),
        })
    }
}
