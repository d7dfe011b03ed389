//! Turns the insert or update of one row into that of many.
//!
//! To start a statement, PostgreSQL opens the table and each of its indexes, which costs about as
//! much as writing the row. The statement for many rows takes an array for each parameter, so one
//! prepared statement serves any number of rows.

use tokio_postgres::types::Type;

use crate::{
    base::{Error, Result},
    db::cell::Cell,
};

/// `one_row` is `INSERT … VALUES (…)`, perhaps followed by `ON CONFLICT …`, or else
/// `UPDATE … WHERE id = $1`. `types` are those of its parameters.
pub fn statement(one_row: &str, types: &[Type]) -> Result<String> {
    let given = table_of_arrays(types);
    let for_many = insert(one_row, &given).or_else(|| update(one_row, &given));
    for_many.ok_or_else(|| Error::internal(format!("no form for many rows: {one_row}")))
}

/// A table called `given`, with a column `p1` in the place of `$1`, and so on.
fn table_of_arrays(types: &[Type]) -> String {
    let mut arrays = Vec::new();
    let mut columns = Vec::new();
    for (number, ty) in (1..).zip(types) {
        arrays.push(format!("CAST(${number} AS {ty}[])"));
        columns.push(format!("p{number}"));
    }
    let arrays = arrays.join(", ");
    let columns = columns.join(", ");
    format!("unnest({arrays}) AS given ({columns})")
}

fn insert(one_row: &str, given: &str) -> Option<String> {
    let (insert, rest) = one_row.split_once("VALUES (")?;
    let (values, on_conflict) = rest.split_at(rest.find("ON CONFLICT").unwrap_or(rest.len()));
    let values = values.trim_end().strip_suffix(')')?;
    let values = values.replace('$', "given.p");
    Some(format!(
        "{insert}SELECT {values} FROM {given} {on_conflict}"
    ))
}

fn update(one_row: &str, given: &str) -> Option<String> {
    let update = one_row.strip_suffix("WHERE id = $1")?;
    let update = update.replace('$', "given.p");
    // The last condition always holds. It makes the planner expect one row, and so plan as it does
    // for `one_row`. Otherwise it would scan a small table, and keep that plan as the table grows.
    Some(format!(
        "{update}FROM {given} WHERE id = given.p1 AND given.p1 || '' = given.p1"
    ))
}

/// The parameters of [`statement`]: an array for each of `rows`' columns.
pub fn arrays(rows: Vec<Vec<Cell<'_>>>) -> Vec<Vec<Cell<'_>>> {
    let mut arrays = vec![Vec::new(); rows.first().map_or(0, Vec::len)];
    for row in rows {
        for (array, cell) in arrays.iter_mut().zip(row) {
            array.push(cell);
        }
    }
    arrays
}

#[cfg(test)]
mod tests {
    use super::*;

    const TYPES: [Type; 2] = [Type::TEXT, Type::INT8];
    const FROM: &str = "FROM unnest(CAST($1 AS text[]), CAST($2 AS int8[])) AS given (p1, p2)";

    #[test]
    fn an_insert_selects_its_values_from_the_arrays() {
        let one_row = "INSERT INTO t (id, n) VALUES ($1, abs($2)) ON CONFLICT (id) DO NOTHING";
        let expected = format!(
            "INSERT INTO t (id, n) SELECT given.p1, abs(given.p2) {FROM} ON CONFLICT (id) DO NOTHING"
        );
        assert_eq!(statement(one_row, &TYPES), Ok(expected));
    }

    #[test]
    fn an_update_is_joined_to_the_arrays_by_its_id() {
        let one_row = "UPDATE t SET n = COALESCE($2, n) WHERE id = $1";
        let expected = format!(
            "UPDATE t SET n = COALESCE(given.p2, n) {FROM} WHERE id = given.p1 AND given.p1 || '' = given.p1"
        );
        assert_eq!(statement(one_row, &TYPES), Ok(expected));
    }

    #[test]
    fn any_other_statement_is_refused() {
        assert!(statement("UPDATE t SET n = $2 WHERE name = $1", &TYPES).is_err());
        assert!(statement("INSERT INTO t VALUES ($1, $2) RETURNING id", &TYPES).is_err());
    }
}
