//! Moves an installation to a new database of either kind: one snapshot, in one transaction.

mod side;
mod tables;

use serde::Serialize;
use side::Side;

use super::{Location, backup::Draft, migrate};
use crate::base::{Error, Result};

#[derive(Debug, Serialize)]
pub struct Copied {
    pub table: String,
    pub rows: i64,
}

/// `progress` is told the table in hand, the rows copied so far and the rows in all.
pub async fn copy(
    from: &Location,
    to: &Location,
    progress: impl Fn(&str, i64, i64),
) -> Result<Vec<Copied>> {
    let source = Side::snapshot(from).await?;
    let format = source.number("SELECT format FROM installation").await?;
    migrate::refuse_newer(format)?;
    if format < migrate::FORMAT {
        return Err(Error::conflict(
            "the database is of an older format; run this version's `serve` on it once first",
        ));
    }
    let (target, draft) = match to {
        Location::Sqlite(path) => {
            Draft::of(path).and_then(|draft| Ok((Side::new_file(draft.path())?, Some(draft))))?
        }
        Location::Postgres(url) => (Side::empty_database(url).await?, None),
    };
    target.script(&migrate::schema()).await?;

    let tables = tables::all().map_err(Error::internal)?;
    let mut counts = Vec::new();
    // Migrations make a few rows, which the source has too.
    for table in tables.iter().rev() {
        target
            .script(&format!("DELETE FROM {}", table.name))
            .await?;
        counts.insert(
            0,
            Copied {
                table: table.name.clone(),
                rows: source.count(table).await?,
            },
        );
    }
    let (mut done, total) = (0, counts.iter().map(|count| count.rows).sum());
    for (table, Copied { rows, .. }) in tables.iter().zip(&counts) {
        let tick = || {
            done += 1;
            progress(&table.name, done, total);
        };
        source.send(table, &target, tick).await?;
        let arrived = target.count(table).await?;
        if arrived != *rows {
            return Err(Error::conflict(format!(
                "only {arrived} of {rows} rows of {} arrived",
                table.name
            )));
        }
        // Not the largest id in the table: retention may have removed larger ones, and no id is given twice.
        if let Some(column) = &table.numbered {
            target
                .set_last_number(table, column, source.last_number(table, column).await?)
                .await?;
        }
    }
    target.commit(&tables).await?;
    draft.map(Draft::keep).transpose()?;
    Ok(counts)
}
