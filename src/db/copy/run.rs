//! The steps of a copy.

use serde::Serialize;

use super::{side::Side, tables};
use crate::{
    base::{Error, Result},
    db::{backup::Draft, location::Location, migrate},
};

#[derive(Debug, Serialize)]
pub struct Copied {
    pub table: String,
    pub rows: i64,
}

/// Copies every table. The copy has the source's format, and a server migrates it when it starts.
///
/// `progress` is told the table in hand, the rows copied so far and the rows in all.
pub async fn copy(
    from: &Location,
    to: &Location,
    progress: impl Fn(&str, i64, i64),
) -> Result<Vec<Copied>> {
    let source = Side::snapshot(from).await?;
    let format = source.number("SELECT format FROM installation").await?;
    migrate::refuse_newer(format)?;
    let schema = migrate::schema(format);
    let tables = tables::of(&schema).map_err(Error::internal)?;

    let (target, draft) = match to {
        Location::Sqlite(path) => {
            let draft = Draft::of(path)?;
            (Side::new_file(draft.path())?, Some(draft))
        }
        Location::Postgres(url) => (Side::empty_database(url).await?, None),
    };
    target.script(&schema).await?;
    // Migrations make a few rows, which the source has too.
    for table in tables.iter().rev() {
        target
            .script(&format!("DELETE FROM {}", table.name))
            .await?;
    }

    let mut counts = Vec::new();
    for table in &tables {
        let rows = source.count(table).await?;
        let table = table.name.clone();
        counts.push(Copied { table, rows });
    }
    let total = counts.iter().map(|count| count.rows).sum();

    let mut done = 0;
    for (table, expected) in tables.iter().zip(&counts) {
        let on_row = || {
            done += 1;
            progress(&table.name, done, total);
        };
        source.send(table, &target, on_row).await?;
        let arrived = target.count(table).await?;
        if arrived != expected.rows {
            return Err(Error::conflict(format!(
                "only {arrived} of {} rows of {} arrived",
                expected.rows, table.name
            )));
        }
        // The largest id in the table would not do: retention may have removed larger ones, and no
        // id may be given out twice.
        if let Some(column) = &table.numbered_column {
            let last = source.last_number(table, column).await?;
            target.set_last_number(table, column, last).await?;
        }
    }

    target.commit(&tables).await?;
    if let Some(draft) = draft {
        draft.keep()?;
    }
    Ok(counts)
}
