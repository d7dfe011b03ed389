//! A connection's socket, which bounds what the HTTP library buffers in each direction.

use std::{
    io::{self, IoSlice},
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
    task::{Context, Poll, ready},
    time::Duration,
};

use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, ReadBuf},
    net::TcpStream,
    sync::SemaphorePermit,
    time::{Sleep, sleep},
};

use super::connections::Connection;

/// The most that the HTTP library buffers of a request's headers, or of small answers.
pub const LARGEST_BUFFER: usize = 128 << 10;
/// The library doubles its buffer whenever a read fills it. Reads of this size keep it at 16 KiB.
const LARGEST_READ: usize = (16 << 10) - 1;
/// Counted from when the client first falls behind.
const TIME_TO_TAKE_AN_ANSWER: Duration = Duration::from_secs(60);

/// What the requests on a connection tell its socket.
pub struct Exchange {
    pub connection: Connection,
    is_serving: AtomicBool,
    /// Bytes read while no request was being served: headers, or the rest of a refused body.
    bytes_between_requests: AtomicUsize,
    answer_bytes: AtomicUsize,
}

impl Exchange {
    pub fn new(connection: Connection) -> Self {
        Self {
            connection,
            is_serving: AtomicBool::new(false),
            bytes_between_requests: AtomicUsize::new(0),
            answer_bytes: AtomicUsize::new(0),
        }
    }

    pub fn begin_request(&self) {
        // It counts against no share until the request has been authenticated.
        self.connection.mark_idle();
        self.is_serving.store(true, Ordering::Relaxed);
        self.bytes_between_requests.store(0, Ordering::Relaxed);
    }

    pub fn end_request(&self, answer_bytes: usize) {
        self.connection.mark_idle();
        self.is_serving.store(false, Ordering::Relaxed);
        self.answer_bytes.store(answer_bytes, Ordering::Relaxed);
    }
}

pub struct Socket {
    stream: TcpStream,
    exchange: Arc<Exchange>,
    large_buffer: Option<SemaphorePermit<'static>>,
    /// Set while the client is behind in reading.
    write_deadline: Option<Pin<Box<Sleep>>>,
}

impl Socket {
    pub fn new(stream: TcpStream, exchange: Arc<Exchange>) -> Self {
        let _ = stream.set_nodelay(true);
        // The kernel drops a client that has taken none of our bytes for 30 s.
        #[cfg(target_os = "linux")]
        let _ = rustix::net::sockopt::set_tcp_user_timeout(&stream, 30_000);
        Self {
            stream,
            exchange,
            large_buffer: None,
            write_deadline: None,
        }
    }

    /// No body budget covers the bytes read between requests, such as headers. So only a few
    /// connections may send more of them than fit in the usual buffer.
    fn count_read(&mut self, bytes: usize) -> io::Result<()> {
        let exchange = &self.exchange;
        if exchange.is_serving.load(Ordering::Relaxed) || self.large_buffer.is_some() {
            return Ok(());
        }
        let earlier = exchange
            .bytes_between_requests
            .fetch_add(bytes, Ordering::Relaxed);
        if earlier + bytes > LARGEST_READ {
            let allowed = exchange.connection.allow_large_buffer();
            self.large_buffer = Some(allowed.ok_or(io::ErrorKind::OutOfMemory)?);
        }
        Ok(())
    }

    /// Called when a write must wait. It resolves, to an error, once the client is too late.
    fn poll_write_deadline(&mut self, context: &mut Context) -> Poll<io::Result<usize>> {
        let exchange = &self.exchange;
        let deadline = self.write_deadline.get_or_insert_with(|| {
            let answer_bytes = exchange.answer_bytes.load(Ordering::Relaxed);
            exchange
                .connection
                .note_unsent(answer_bytes + LARGEST_BUFFER);
            Box::pin(sleep(TIME_TO_TAKE_AN_ANSWER))
        });
        ready!(deadline.as_mut().poll(context));
        Poll::Ready(Err(io::ErrorKind::TimedOut.into()))
    }
}

impl AsyncRead for Socket {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        let filled_before = buffer.filled().len();
        let mut limited = (&mut self.stream).take(LARGEST_READ as u64);
        ready!(Pin::new(&mut limited).poll_read(context, buffer))?;
        Poll::Ready(self.count_read(buffer.filled().len() - filled_before))
    }
}

impl AsyncWrite for Socket {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        slices: &[IoSlice],
    ) -> Poll<io::Result<usize>> {
        match Pin::new(&mut self.stream).poll_write_vectored(context, slices) {
            Poll::Pending => self.poll_write_deadline(context),
            written => written,
        }
    }

    /// With this, the library sends an answer's own bytes and makes no copy of them.
    fn is_write_vectored(&self) -> bool {
        true
    }

    /// The library flushes once it has written all that it had.
    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        if self.write_deadline.take().is_some() {
            self.exchange.connection.note_sent();
        }
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
