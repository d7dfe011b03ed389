//! One HTTP/1.1 connection. The load generator shares the machine with the server, so it is kept
//! as cheap as it can be.

use std::net::SocketAddr;

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

pub struct Connection {
    socket: TcpStream,
    buffer: Vec<u8>,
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

    /// `line` is a method and a path; each of `headers` ends in CRLF.
    pub async fn send(&mut self, line: &str, headers: &str, body: &str) {
        let length = body.len();
        let request = format!(
            "{line} HTTP/1.1\r\nhost: 127.0.0.1\r\ncontent-type: application/json\r\ncontent-length: {length}\r\n{headers}\r\n{body}"
        );
        self.socket.write_all(request.as_bytes()).await.unwrap();
    }

    /// Reads the answer's head, and gives its length.
    async fn head(&mut self) -> usize {
        self.buffer.clear();
        loop {
            self.fill().await;
            if let Some(end) = self.buffer.windows(4).position(|four| four == b"\r\n\r\n") {
                return end + 4;
            }
        }
    }

    async fn fill(&mut self) {
        self.buffer.reserve(32 << 10);
        assert!(
            self.socket.read_buf(&mut self.buffer).await.unwrap() > 0,
            "the server hung up"
        );
    }

    /// The head and body of an answer, which must be a success or a redirect.
    pub async fn answer(&mut self) -> (&str, &str) {
        let start = self.head().await;
        let head = str::from_utf8(&self.buffer[..start]).unwrap();
        let length: usize =
            between(head, "content-length: ", '\r').map_or(0, |length| length.parse().unwrap());
        while self.buffer.len() < start + length {
            self.fill().await;
        }
        let (head, body) = str::from_utf8(&self.buffer).unwrap().split_at(start);
        assert!(
            head.starts_with("HTTP/1.1 2") || head.starts_with("HTTP/1.1 3"),
            "{head}{body}"
        );
        (head, body)
    }

    pub async fn call(&mut self, line: &str, headers: &str, body: &str) -> &str {
        self.send(line, headers, body).await;
        self.answer().await.1
    }

    /// Opens an event stream, and keeps nothing of it but the socket.
    pub async fn into_stream(mut self, line: &str, headers: &str) -> TcpStream {
        self.send(line, headers, "").await;
        self.head().await;
        assert!(self.buffer.starts_with(b"HTTP/1.1 200"));
        self.socket
    }
}

pub fn between<'a>(text: &'a str, start: &str, end: char) -> Option<&'a str> {
    text.split_once(start)?.1.split(end).next()
}
