//! Connections, and the limits on them.

use std::io::{self, Read, Write};
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use super::app::{App, MAX_JOBS};
use super::{Config, routes, watcher};

/// With the tables' files, this fits the usual limit of 1,024 descriptors.
const MAX_CONNECTIONS: usize = 512;
/// The request line and the headers.
const MAX_HEAD_BYTES: usize = 16 << 10;
/// How long a client may take to send a request's head or its body, or stay idle between two.
pub const CLIENT_TIMEOUT: Duration = Duration::from_secs(10);
/// A connection this old closes after its next reply, or after as long again if nobody reads that.
const CONNECTION_LIFE: Duration = Duration::from_secs(300);

const TOO_MANY_CONNECTIONS: &[u8] = b"HTTP/1.1 503 Service Unavailable\r\n\
    access-control-allow-origin: *\r\nconnection: close\r\ncontent-length: 20\r\n\
    content-type: text/plain\r\nretry-after: 1\r\n\r\ntoo many connections";

/// Serves on `listener` until SIGTERM or SIGINT. `ready` gets its address once the tables are open.
pub fn serve(
    listener: std::net::TcpListener,
    config: Config,
    ready: impl FnOnce(SocketAddr),
) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    // Listed first, so that a file which arrives during the opening counts as new.
    let mut known = watcher::files(&config.folders);
    let tables = (config.open)()?;
    known.extend(watcher::layers(&tables));
    let app = Arc::new(App::new(tables, &config));
    let router = routes::router(app.clone());
    std::thread::Builder::new().spawn(move || watcher::watch(&app, &config, known))?;

    let runtime = tokio::runtime::Builder::new_multi_thread()
        .max_blocking_threads(MAX_JOBS)
        .enable_all()
        .build()?;
    let served = runtime.block_on(async {
        listener.set_nonblocking(true)?;
        let listener = TcpListener::from_std(listener)?;
        let mut terminate = signal(SignalKind::terminate())?;
        let mut interrupt = signal(SignalKind::interrupt())?;
        ready(listener.local_addr()?);
        tokio::spawn(accept(listener, router));
        let stop = std::future::poll_fn(|context| match terminate.poll_recv(context) {
            std::task::Poll::Pending => interrupt.poll_recv(context),
            received => received,
        });
        io::Result::Ok(stop.await)
    });
    // A thread that a drive holds must not keep the process.
    runtime.shutdown_background();
    Ok(served.map(drop)?)
}

async fn accept(listener: TcpListener, router: Router) {
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    loop {
        match (listener.accept().await, places.clone().try_acquire_owned()) {
            (Ok((stream, _)), Ok(place)) => {
                let conversation = converse(stream, router.clone());
                tokio::spawn(async move {
                    conversation.await;
                    drop(place);
                });
            }
            (Ok((stream, _)), Err(_)) => drop(turn_away(stream)),
            (Err(error), _) => {
                log::warn!("cannot accept a connection: {error}");
                sleep(Duration::from_millis(100)).await;
            }
        }
    }
}

fn turn_away(stream: TcpStream) -> io::Result<()> {
    let mut stream = stream.into_std()?;
    // Closing with a request unread would reset the connection.
    let _ = stream.read(&mut [0; MAX_HEAD_BYTES]);
    stream.write_all(TOO_MANY_CONNECTIONS)
}

async fn converse(stream: TcpStream, router: Router) {
    let _ = stream.set_nodelay(true);
    let mut connection = pin!(
        http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(CLIENT_TIMEOUT)
            .max_buf_size(MAX_HEAD_BYTES)
            .serve_connection(TokioIo::new(stream), TowerToHyperService::new(router))
    );
    if timeout(CONNECTION_LIFE, &mut connection).await.is_err() {
        connection.as_mut().graceful_shutdown();
        let _ = timeout(CONNECTION_LIFE, connection).await;
    }
}
