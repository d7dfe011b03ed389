//! `db backup` and `db copy`. They open the database themselves, so they need no server and no login.

use std::path::PathBuf;

use indicatif::{HumanBytes, ProgressBar, ProgressStyle};
use serde_json::json;

use super::{
    Failure, Global, Outcome,
    api::variable,
    out::{self, say},
};
use crate::{
    base::{Error, Result, Secret, text::count},
    db::{self, Location},
    node,
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write a consistent copy of a SQLite database, which may be in use
    Backup {
        /// Must not exist yet
        file: PathBuf,
        #[command(flatten)]
        source: Source,
    },
    /// Copy everything into an empty database of either kind. Stop the server first
    Copy {
        /// postgres://… or sqlite:PATH
        #[arg(
            long,
            env = "SWITCHBOARD_COPY_TO",
            value_name = "URL",
            hide_env_values = true
        )]
        to: Secret,
        #[command(flatten)]
        source: Source,
    },
}

#[derive(clap::Args)]
pub struct Source {
    /// The server's data folder [default: switchboard in your data folder]
    #[arg(long, env = "SWITCHBOARD_DATA_DIR", value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// The database to read [default: SQLite in the data folder]
    #[arg(
        long,
        env = "SWITCHBOARD_DATABASE_URL",
        value_name = "URL",
        hide_env_values = true
    )]
    database_url: Option<Secret>,
}

impl Source {
    fn location(&self) -> Result<Location> {
        Location::chosen(self.database_url.as_ref(), || {
            node::data_dir(self.data_dir.as_deref())
        })
    }

    fn where_the_key_is(&self) -> String {
        let file = node::data_dir(self.data_dir.as_deref())
            .ok()
            .map(|dir| dir.join("secret.key"));
        let on_sqlite = matches!(self.location(), Ok(Location::Sqlite(_)));
        file.filter(|file| {
            on_sqlite && file.exists() && variable("SWITCHBOARD_SECRET_ENCRYPTION_KEY").is_none()
        })
        .map_or(
            "the value of SWITCHBOARD_SECRET_ENCRYPTION_KEY".into(),
            |file| file.display().to_string(),
        )
    }
}

impl Command {
    pub async fn run(self, global: Global) -> Outcome {
        let (answer, summary, advice) = match self {
            Self::Backup { file, source } => {
                let from = source.location()?;
                let bytes = db::backup(&from, &file)?;
                (
                    json!({"file": file.to_string_lossy(), "bytes": bytes}),
                    format!(
                        "Backed up {from} to {} ({}).",
                        file.display(),
                        HumanBytes(bytes)
                    ),
                    format!(
                        "Keep the encryption key too, apart from the backup: {}. No server starts on the backup without it.",
                        source.where_the_key_is()
                    ),
                )
            }
            Self::Copy { to, source } => {
                let to = to
                    .expose()
                    .parse()
                    .map_err(|e: Error| Failure::usage(e.in_field("--to")))?;
                let tables = copy(&source.location()?, &to).await?;
                let rows: i64 = tables.iter().map(|table| table.rows).sum();
                (
                    json!({"rows": rows, "tables": tables}),
                    format!(
                        "Copied {} in {}; the counts agree.",
                        count(rows, "row"),
                        count(tables.len(), "table")
                    ),
                    format!(
                        "Start `serve` with SWITCHBOARD_DATABASE_URL set to the copy, and the same encryption key: {}.\n\
                         If a server was running, what it took in after the copy began is only in the old database.",
                        source.where_the_key_is()
                    ),
                )
            }
        };
        if global.json {
            out::json(&answer);
            out::warn(&advice);
        } else {
            say!("{summary}\n{advice}");
        }
        Ok(())
    }
}

async fn copy(from: &Location, to: &Location) -> Result<Vec<db::Copied>> {
    let style = ProgressStyle::with_template(
        "{msg:16} {wide_bar} {human_pos}/{human_len} rows, {eta} left",
    );
    let bar = ProgressBar::no_length().with_style(style.expect("the template is well formed"));
    let copied = db::copy(from, to, |table, done, total| {
        if bar.message() != table {
            bar.set_length(total as u64);
            bar.set_message(table.to_owned());
        }
        bar.set_position(done as u64);
    });
    let copied = copied.await;
    bar.finish_and_clear();
    copied
}
