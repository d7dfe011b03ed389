//! Accepts connections, drops those that stall, and lets the rest finish when the server stops.

use std::time::Duration;

use axum::Router;
use hyper::{
    Request,
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    server::graceful::GracefulShutdown,
    service::TowerToHyperService,
};
use tokio::net::TcpListener;

use super::http::ClientIp;
use crate::node::Node;

const HEADER_DEADLINE: Duration = Duration::from_secs(30);
const LARGEST_BUFFER: usize = 128 << 10;
const TIME_TO_FINISH: Duration = Duration::from_secs(3);

pub async fn run(node: Node, listener: TcpListener, router: Router) {
    let open = GracefulShutdown::new();
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new())
        .header_read_timeout(HEADER_DEADLINE)
        .max_buf_size(LARGEST_BUFFER);
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            () = node.stopping() => break,
        };
        let Ok((socket, peer)) =
            accepted.inspect_err(|e| tracing::warn!("cannot accept a connection: {e}"))
        else {
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        let _ = socket.set_nodelay(true);
        // The kernel drops a client that has taken none of our bytes for this long.
        #[cfg(target_os = "linux")]
        let _ = rustix::net::sockopt::set_tcp_user_timeout(&socket, 30_000);
        let routes = TowerToHyperService::new(router.clone());
        let service = service_fn(move |mut request: Request<_>| {
            let client = ClientIp::of(peer.ip(), request.headers(), &node.settings.trusted_proxies);
            request.extensions_mut().insert(client);
            routes.call(request)
        });
        tokio::spawn(open.watch(http.serve_connection(TokioIo::new(socket), service)));
    }
    drop(listener);
    let _ = tokio::time::timeout(TIME_TO_FINISH, open.shutdown()).await;
}
