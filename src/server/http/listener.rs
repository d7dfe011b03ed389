//! Accepts connections, gives each request its context, and lets requests finish at a stop.

use std::{convert::Infallible, net::IpAddr, sync::Arc, time::Duration};

use axum::{
    Router,
    body::{Body, HttpBody},
    http::HeaderValue,
    response::Response,
};
use futures_util::StreamExt;
use hyper::{
    Request,
    body::Incoming,
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    server::graceful::GracefulShutdown,
    service::TowerToHyperService,
};
use rustix::process::{Resource, getrlimit};
use tokio::{
    net::TcpListener,
    time::{sleep, timeout},
};

use super::{
    client_ip::ClientIp,
    connections::{Connections, connections_that_fit},
    context::Context,
    socket::{Exchange, LARGEST_BUFFER, Socket},
};
use crate::{base::random_hex, node::Node};

/// Also how long a connection may stay idle between requests.
const TIME_TO_SEND_HEADERS: Duration = Duration::from_secs(30);
const TIME_TO_FINISH: Duration = Duration::from_secs(3);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(100);

/// Serves `router` until the node stops.
pub async fn listen(node: Node, listener: TcpListener, router: Router) {
    let connections: &Connections = Box::leak(Box::new(Connections::new(capacity(node))));
    let shutdown = GracefulShutdown::new();
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new())
        .header_read_timeout(TIME_TO_SEND_HEADERS)
        .max_buf_size(LARGEST_BUFFER);
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            () = node.stopping() => break,
        };
        let (stream, peer) = match accepted {
            Ok(accepted) => accepted,
            Err(error) => {
                tracing::warn!("cannot accept a connection: {error}");
                sleep(PAUSE_AFTER_FAILURE).await;
                continue;
            }
        };
        let exchange = Arc::new(Exchange::new(connections.add().await));
        let socket = TokioIo::new(Socket::new(stream, exchange.clone()));
        let client = Client {
            node,
            peer: peer.ip(),
            exchange: exchange.clone(),
            router: router.clone(),
        };
        let service = service_fn(move |request| Box::pin(client.answer(request)));
        let serving = shutdown.watch(http.serve_connection(socket, service));
        tokio::spawn(async move {
            tokio::select! {
                _ = serving => {}
                () = exchange.connection.evicted() => {}
            }
        });
    }
    drop(listener);
    let _ = timeout(TIME_TO_FINISH, shutdown.shutdown()).await;
}

fn capacity(node: Node) -> usize {
    let wanted = u64::from(node.settings.max_connections);
    let Some(open_files) = getrlimit(Resource::Nofile).current else {
        return wanted as usize;
    };
    let fitting = connections_that_fit(open_files, node.settings.database_connections.into());
    if fitting < wanted {
        tracing::debug!("a limit of {open_files} open files allows {fitting} connections");
    }
    wanted.min(fitting) as usize
}

/// The other end of one connection.
struct Client {
    node: Node,
    peer: IpAddr,
    exchange: Arc<Exchange>,
    router: Router,
}

impl Client {
    fn answer(
        &self,
        mut request: Request<Incoming>,
    ) -> impl Future<Output = Result<Response, Infallible>> + use<> {
        let exchange = self.exchange.clone();
        exchange.begin_request();

        let proxies = &self.node.settings.trusted_proxies;
        let client_ip = ClientIp::of(self.peer, request.headers(), proxies);
        request.extensions_mut().insert(client_ip);

        let id = format!("req_{}", random_hex::<8>());
        let id_header = HeaderValue::try_from(&id).expect("an id is ASCII");
        let context = Context {
            id,
            exchange: exchange.clone(),
        };
        let routing = TowerToHyperService::new(self.router.clone()).call(request);
        async move {
            let mut response = context.scope(routing).await?;
            response.headers_mut().insert("x-request-id", id_header);
            Ok(response.map(|body| end_request_with(body, exchange)))
        }
    }
}

/// A request ends when its answer is ready or, if that is a stream, when the stream ends.
fn end_request_with(body: Body, exchange: Arc<Exchange>) -> Body {
    if let Some(length) = body.size_hint().exact() {
        exchange.end_request(length as usize);
        return body;
    }
    let open_stream = OpenStream(exchange);
    let chunks = body.into_data_stream().map(move |chunk| {
        let _kept = &open_stream;
        chunk
    });
    Body::from_stream(chunks)
}

struct OpenStream(Arc<Exchange>);

impl Drop for OpenStream {
    fn drop(&mut self) {
        self.0.end_request(0);
    }
}
