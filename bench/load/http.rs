//! One HTTP/1.1 connection. The load generator shares the machine with the server, so it is kept
//! as cheap as it can be.

use std::{io, net::SocketAddr};

use serde_json::Value;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

pub struct Connection {
    socket: TcpStream,
    buffer: Vec<u8>,
}

pub struct Answer<'a> {
    pub head: &'a str,
    pub body: &'a str,
}

impl Connection {
    pub async fn open(addr: SocketAddr) -> Self {
        let socket = TcpStream::connect(addr).await.unwrap();
        socket.set_nodelay(true).unwrap();
        Self {
            socket,
            buffer: Vec::new(),
        }
    }

    /// Sends a whole request, and returns the answer whatever its status.
    pub async fn exchange(&mut self, request: &[u8]) -> io::Result<Answer<'_>> {
        self.socket.write_all(request).await?;
        let head_length = self.read_head().await?;
        let head = str::from_utf8(&self.buffer[..head_length]).unwrap();
        let body_length: usize = match between(head, "content-length: ", '\r') {
            Some(length) => length.parse().unwrap(),
            None => 0,
        };
        while self.buffer.len() < head_length + body_length {
            self.read_more().await?;
        }
        let text = str::from_utf8(&self.buffer).unwrap();
        let (head, body) = text.split_at(head_length);
        Ok(Answer { head, body })
    }

    /// Makes a request that must be answered with a success or a redirect.
    pub async fn call(&mut self, line: &str, headers: &str, body: &str) -> Answer<'_> {
        let request = request(line, headers, body.as_bytes());
        let answer = self.exchange(&request).await.unwrap();
        let is_good =
            answer.head.starts_with("HTTP/1.1 2") || answer.head.starts_with("HTTP/1.1 3");
        assert!(is_good, "{}{}", answer.head, answer.body);
        answer
    }

    /// Opens an event stream, and keeps nothing of it but the socket.
    pub async fn into_stream(mut self, line: &str, headers: &str) -> TcpStream {
        let request = request(line, headers, b"");
        self.socket.write_all(&request).await.unwrap();
        self.read_head().await.unwrap();
        assert!(self.buffer.starts_with(b"HTTP/1.1 200"));
        self.socket
    }

    /// Reads to the end of an answer's head, and returns the head's length.
    async fn read_head(&mut self) -> io::Result<usize> {
        self.buffer.clear();
        loop {
            self.read_more().await?;
            if let Some(end) = self.buffer.windows(4).position(|four| four == b"\r\n\r\n") {
                return Ok(end + 4);
            }
        }
    }

    async fn read_more(&mut self) -> io::Result<()> {
        self.buffer.reserve(32 << 10);
        if self.socket.read_buf(&mut self.buffer).await? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(())
    }
}

/// `line` is a method and a path. Each of `headers` ends in CRLF.
pub fn request(line: &str, headers: &str, body: &[u8]) -> Vec<u8> {
    let head = format!(
        "{line} HTTP/1.1\r\n\
         host: 127.0.0.1\r\n\
         content-type: application/json\r\n\
         content-length: {}\r\n\
         {headers}\r\n",
        body.len()
    );
    [head.as_bytes(), body].concat()
}

pub fn bearer(token: &Value) -> String {
    format!("authorization: Bearer {}\r\n", token.as_str().unwrap())
}

/// The path of a URL that the server handed out.
pub fn path(url: &Value) -> String {
    let url = url::Url::parse(url.as_str().unwrap()).unwrap();
    url[url::Position::BeforePath..].to_owned()
}

/// The text after the first `start`, up to the next `end`.
pub fn between<'a>(text: &'a str, start: &str, end: char) -> Option<&'a str> {
    let (_, rest) = text.split_once(start)?;
    rest.split(end).next()
}
