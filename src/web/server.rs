//! Accepting connections.

use std::io::{self, Read, Write};
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use super::app::App;
use super::endpoints::Shared;
use super::job::Jobs;
use super::limits::{
    CLIENT_TIMEOUT, CONNECTION_LIFE, MAX_API_REQUESTS, MAX_CONNECTIONS, MAX_HEAD_BYTES,
    MAX_NETWORK_THREADS,
};
use super::transfer::Transfers;
use super::visitor::{Ends, HostNames};
use super::{Config, routes, watcher};

const TOO_MANY_CONNECTIONS: &[u8] = b"HTTP/1.1 503 Service Unavailable\r\n\
    access-control-allow-origin: *\r\nconnection: close\r\ncontent-length: 20\r\n\
    content-type: text/plain\r\nretry-after: 1\r\n\r\ntoo many connections";

/// Serves on `listener` until it is told to stop. `ready` gets its address once the tables are open.
pub fn serve(
    listener: std::net::TcpListener,
    config: Config,
    ready: impl FnOnce(SocketAddr),
) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    // Listed first, so that a file which arrives during the opening counts as new.
    let known = watcher::files(&config.folders);
    let app = Arc::new(App::new((config.open)()?, &config)?);
    let machine = hostname::get()?;
    let router = routes::router(Arc::new(Shared {
        app: app.clone(),
        names: HostNames::new(&machine.to_string_lossy(), &config.host_names),
        transfers: Transfers::new(),
        jobs: Jobs::default(),
    }));
    if let Some(solving) = &config.solving {
        let (app, cache) = (app.clone(), solving.settings.cache.clone());
        let known = watcher::changed_at(&cache);
        std::thread::Builder::new().spawn(move || watcher::watch_solved(&app, &cache, known))?;
    }
    std::thread::Builder::new().spawn(move || watcher::watch(&app, &config, known))?;

    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(cores.min(MAX_NETWORK_THREADS))
        .max_blocking_threads(MAX_API_REQUESTS)
        .enable_all()
        .build()?;
    let served = runtime.block_on(async {
        listener.set_nonblocking(true)?;
        let listener = TcpListener::from_std(listener)?;
        let stop = stop_signal()?;
        ready(listener.local_addr()?);
        tokio::spawn(accept(listener, router));
        stop.await;
        io::Result::Ok(())
    });
    // A thread that a drive holds must not keep the process.
    runtime.shutdown_background();
    Ok(served?)
}

/// SIGTERM or SIGINT, or on Windows Ctrl-Break or Ctrl-C.
fn stop_signal() -> io::Result<impl Future> {
    #[cfg(unix)]
    let (mut terminate, mut interrupt) = {
        use tokio::signal::unix::{SignalKind, signal};
        (
            signal(SignalKind::terminate())?,
            signal(SignalKind::interrupt())?,
        )
    };
    #[cfg(windows)]
    let (mut terminate, mut interrupt) = {
        use tokio::signal::windows::{ctrl_break, ctrl_c};
        (ctrl_break()?, ctrl_c()?)
    };
    Ok(std::future::poll_fn(move |context| {
        match terminate.poll_recv(context) {
            std::task::Poll::Pending => interrupt.poll_recv(context),
            received => received,
        }
    }))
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
    let (Ok(client), Ok(server)) = (stream.peer_addr(), stream.local_addr()) else {
        return;
    };
    let ends = Ends {
        client: client.ip(),
        server: server.ip(),
    };
    let router = TowerToHyperService::new(router);
    let service = service_fn(move |mut request: hyper::Request<Incoming>| {
        request.extensions_mut().insert(ends);
        router.call(request)
    });
    let mut connection = pin!(
        http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(CLIENT_TIMEOUT)
            .max_buf_size(MAX_HEAD_BYTES)
            .serve_connection(TokioIo::new(stream), service)
    );
    if timeout(CONNECTION_LIFE, &mut connection).await.is_err() {
        connection.as_mut().graceful_shutdown();
        let _ = timeout(CONNECTION_LIFE, connection).await;
    }
}
