//! A program that a test talks to while it runs.

use std::process::Stdio;

use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncWriteExt, BufReader, Lines},
    process::{Child, Command},
    time::timeout,
};

use crate::harness::*;

pub struct Talk {
    child: Child,
    lines: Lines<BufReader<Box<dyn AsyncRead + Unpin>>>,
}

impl Talk {
    /// Hears its standard output.
    pub fn script(command: &mut Command) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let output: Box<dyn AsyncRead + Unpin> = Box::new(child.stdout.take().unwrap());
        Self {
            child,
            lines: BufReader::new(output).lines(),
        }
    }

    /// Hears its standard error, where the CLI says what to do.
    pub fn cli(command: &mut Command) -> Self {
        let mut child = command
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let output: Box<dyn AsyncRead + Unpin> = Box::new(child.stderr.take().unwrap());
        Self {
            child,
            lines: BufReader::new(output).lines(),
        }
    }

    /// The next line that holds `words`.
    pub async fn hear(&mut self, words: &str) -> String {
        let mut before = String::new();
        while let Some(line) = timeout(PATIENCE, self.lines.next_line())
            .await
            .expect("it stayed silent")
            .unwrap()
        {
            if line.contains(words) {
                return line;
            }
            before += &line;
        }
        panic!("it ended without saying {words:?}: {before}");
    }

    pub async fn hear_json(&mut self) -> Value {
        serde_json::from_str(&self.hear("{\"").await).unwrap()
    }

    pub async fn say(&mut self, line: &str) {
        self.child
            .stdin
            .as_mut()
            .unwrap()
            .write_all(format!("{line}\n").as_bytes())
            .await
            .unwrap();
    }

    pub async fn exit_code(mut self) -> i32 {
        timeout(PATIENCE, self.child.wait())
            .await
            .expect("it did not end")
            .unwrap()
            .code()
            .unwrap()
    }
}
