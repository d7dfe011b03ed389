//! The tables to copy. They are read from a database that is made in memory, so a new migration
//! needs no change here.

use rusqlite::{Connection, Result};
use tokio_postgres::types::Type;

pub struct Table {
    pub name: String,
    /// The columns' names, separated by commas.
    pub columns: String,
    /// The columns' types on PostgreSQL.
    pub types: Vec<Type>,
    /// The column that the database numbers, if there is one.
    pub numbered_column: Option<String>,
}

/// Lists the tables by the length of the longest chain of references that leads from each.
const TABLES_IN_ORDER: &str = "
    WITH RECURSIVE
    tables AS (
        SELECT name, sql FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'),
    levels (name, level) AS (
        SELECT name, 0 FROM tables
        UNION
        SELECT tables.name, level + 1
        FROM tables, pragma_foreign_key_list(tables.name) AS key
        JOIN levels ON levels.name = key.\"table\"
        WHERE levels.name <> tables.name AND level < (SELECT count(*) FROM tables))
    SELECT name, instr(sql, 'AUTOINCREMENT') > 0 AS is_numbered
    FROM tables JOIN levels USING (name)
    GROUP BY name ORDER BY max(level), name";

/// The tables that `schema` makes. Each comes after the tables that it refers to.
pub fn of(schema: &str) -> Result<Vec<Table>> {
    let model = Connection::open_in_memory()?;
    model.execute_batch(schema)?;
    let mut statement = model.prepare(TABLES_IN_ORDER)?;
    let tables = statement.query_map([], |row| {
        describe(&model, row.get("name")?, row.get("is_numbered")?)
    })?;
    tables.collect()
}

fn describe(model: &Connection, name: String, is_numbered: bool) -> Result<Table> {
    let mut columns = Vec::new();
    let mut types = Vec::new();
    let mut numbered_column = None;
    let mut statement = model.prepare("SELECT name, type, pk FROM pragma_table_info(?1)")?;
    let mut rows = statement.query([&name])?;
    while let Some(row) = rows.next()? {
        let column: String = row.get("name")?;
        let declared_type: String = row.get("type")?;
        let is_key: bool = row.get("pk")?;
        if is_numbered && is_key {
            numbered_column = Some(column.clone());
        }
        columns.push(column);
        types.push(match declared_type.as_str() {
            "INTEGER" => Type::INT8,
            "BLOB" => Type::BYTEA,
            _ => Type::TEXT,
        });
    }
    Ok(Table {
        name,
        columns: columns.join(", "),
        types,
        numbered_column,
    })
}
