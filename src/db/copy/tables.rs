//! The tables to copy. They are read off a database made in memory, so a new migration needs no change here.

use rusqlite::{Connection, Result};
use tokio_postgres::types::Type;

use crate::db::migrate;

pub struct Table {
    pub name: String,
    /// Separated by commas.
    pub columns: String,
    pub types: Vec<Type>,
    /// The column that the database numbers.
    pub numbered: Option<String>,
}

/// Each comes after the tables that it refers to.
pub fn all() -> Result<Vec<Table>> {
    let model = Connection::open_in_memory()?;
    model.execute_batch(&migrate::schema())?;
    let mut tables = model.prepare(
        "WITH RECURSIVE tables AS (SELECT name, sql FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'),
         levels (name, level) AS (
            SELECT name, 0 FROM tables UNION
            SELECT tables.name, level + 1 FROM tables, pragma_foreign_key_list(tables.name) AS key
            JOIN levels ON levels.name = key.\"table\"
            WHERE levels.name <> tables.name AND level < (SELECT count(*) FROM tables))
         SELECT name, instr(sql, 'AUTOINCREMENT') > 0 FROM tables JOIN levels USING (name)
         GROUP BY name ORDER BY max(level), name",
    )?;
    tables
        .query_map([], |row| describe(&model, row.get(0)?, row.get(1)?))?
        .collect()
}

fn describe(model: &Connection, name: String, is_numbered: bool) -> Result<Table> {
    let mut columns = model.prepare("SELECT name, type, pk FROM pragma_table_info(?1)")?;
    let columns: Vec<(String, String, bool)> = columns
        .query_map([&name], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))?
        .collect::<Result<_>>()?;
    let on_postgres = |declared: &str| match declared {
        "INTEGER" => Type::INT8,
        "BLOB" => Type::BYTEA,
        _ => Type::TEXT,
    };
    Ok(Table {
        name,
        columns: columns
            .iter()
            .map(|(name, ..)| name.as_str())
            .collect::<Vec<_>>()
            .join(", "),
        types: columns
            .iter()
            .map(|(_, declared, _)| on_postgres(declared))
            .collect(),
        numbered: columns
            .into_iter()
            .find(|(.., is_key)| is_numbered && *is_key)
            .map(|(name, ..)| name),
    })
}
