//! Which path does what.

use std::sync::Arc;

use axum::extract::{Query, Request, State};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, Uri, header};
use axum::middleware::map_response;
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get, post};
use axum::{Router, body};
use serde::de::DeserializeOwned;
use tower_http::cors::{AllowHeaders, Any, CorsLayer};

use super::app::App;
use super::job::Job;
use super::reply::{CBOR, Refusal, Reply};
use super::server::CLIENT_TIMEOUT;
use super::{explorer, lichess, page};

/// A pasted game. Only the first of a file is read.
const MAX_BODY_BYTES: usize = 1 << 20;

/// The page loads nothing from elsewhere, and no text can become a script in it.
const POLICY: &str = "default-src 'self'; base-uri 'none'; object-src 'none'; \
    require-trusted-types-for 'script'";

pub fn router(app: Arc<App>) -> Router {
    let any_origin = CorsLayer::new()
        .allow_origin(Any)
        .allow_methods([Method::GET, Method::HEAD])
        .allow_headers(AllowHeaders::mirror_request())
        .allow_private_network(true)
        .vary([header::ACCEPT]);
    let counters = |State(app): State<Arc<App>>| async move { app.counters() };
    let other_variant = || async {
        let message = "the only variant here is standard";
        (StatusCode::BAD_REQUEST, message)
    };
    let api = Router::new()
        .route("/standard", api_route(lichess::position))
        .route("/standard/mainline", api_route(lichess::mainline))
        .route("/monitor", get(counters))
        .route("/{variant}", get(other_variant))
        .route("/{variant}/mainline", get(other_variant))
        .layer(any_origin);
    api.route("/explorer/position", page_route(explorer::position))
        .route("/explorer/line", page_route(explorer::line))
        .route("/explorer/map", page_route(explorer::map))
        .route("/explorer/best", page_route(explorer::best))
        .route("/explorer/judgement", page_route(explorer::judgement))
        .route("/explorer/pgn", page_route(explorer::pgn))
        .route("/explorer/endings", page_route(explorer::endings))
        .route("/explorer/ending", page_route(explorer::ending))
        .route("/explorer/zugzwangs", page_route(explorer::zugzwangs))
        .route("/explorer/practice", page_route(explorer::practice))
        .route("/explorer/open", post(open))
        .route("/", get(page::index))
        .route("/page/{file}", get(page::file))
        .fallback(|| async { (StatusCode::NOT_FOUND, "no such path") })
        .layer(map_response(guarded))
        .with_state(app)
}

async fn guarded(mut response: Response) -> Response {
    let is_busy = response.status() == StatusCode::SERVICE_UNAVAILABLE;
    let headers = response.headers_mut();
    let text = HeaderValue::from_static;
    headers.insert(header::CONTENT_SECURITY_POLICY, text(POLICY));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, text("nosniff"));
    if is_busy {
        headers.insert(header::RETRY_AFTER, text("1"));
    }
    response
}

fn query<Q: DeserializeOwned>(uri: &Uri) -> Result<Q, Refusal> {
    let query = Query::try_from_uri(uri).map_err(|error| Refusal::bad_request(error.body_text()));
    Ok(query?.0)
}

fn logged(uri: &Uri, answer: Result<Reply, Refusal>) -> Result<Reply, Refusal> {
    match &answer {
        Ok(_) => log::debug!("{uri}"),
        Err(refusal) if refusal.status().is_server_error() => log::warn!("{uri}: {refusal}"),
        Err(refusal) => log::debug!("{uri}: {refusal}"),
    }
    answer
}

/// A route of Lichess's API. It replies in JSON or CBOR, and refuses in plain text.
fn api_route<T: serde::Serialize + 'static>(
    handler: fn(&Job, &shakmaty::Chess) -> crate::Result<T>,
) -> MethodRouter<Arc<App>> {
    get(
        move |State(app): State<Arc<App>>, uri: Uri, headers: HeaderMap| async move {
            let mut accepted = headers.get_all(header::ACCEPT).iter();
            let wants_cbor = accepted.any(|types| types.to_str().is_ok_and(|it| it.contains(CBOR)));
            let encode = if wants_cbor { Reply::cbor } else { Reply::json };
            let answer = async {
                let game = query::<lichess::Question>(&uri)?.game()?;
                let work = move |job: &Job| Ok(encode(&handler(job, &game)?));
                app.recall(uri.to_string(), wants_cbor, work).await
            };
            logged(&uri, answer.await).map_err(|refusal| (refusal.status(), public_words(&refusal)))
        },
    )
}

/// Any site may read this, so it names none of the machine's files.
fn public_words(refusal: &Refusal) -> String {
    match refusal {
        Refusal::Tables(error) if refusal.status().is_server_error() => {
            let code = error.kind().code();
            format!("a table could not be read ({code}): the server's log has the cause")
        }
        _ => refusal.to_string(),
    }
}

/// A route that only the explorer's page calls.
fn page_route<Q: DeserializeOwned + Send + 'static>(
    handler: fn(&Job, Q) -> Result<Reply, Refusal>,
) -> MethodRouter<Arc<App>> {
    get(move |State(app): State<Arc<App>>, uri: Uri| async move {
        let answer = async {
            let question = query(&uri)?;
            let work = move |job: &Job| handler(job, question);
            app.recall(uri.to_string(), false, work).await
        };
        for_page(&app, logged(&uri, answer.await))
    })
}

fn for_page(app: &App, answer: Result<Reply, Refusal>) -> Response {
    let refused = |refusal: Refusal| {
        let problem = explorer::Problem::new(&refusal, &app.advice);
        (refusal.status(), Reply::json(&problem))
    };
    answer.map_err(refused).into_response()
}

async fn open(State(app): State<Arc<App>>, uri: Uri, request: Request) -> Response {
    let reading = body::to_bytes(request.into_body(), MAX_BODY_BYTES);
    let bytes = match tokio::time::timeout(CLIENT_TIMEOUT, reading).await {
        Ok(Ok(bytes)) => bytes,
        Ok(Err(_)) => {
            let message = "the text is longer than 1 MiB: paste one game";
            return (StatusCode::PAYLOAD_TOO_LARGE, message).into_response();
        }
        Err(_) => return StatusCode::REQUEST_TIMEOUT.into_response(),
    };
    let answer = async {
        let question = query(&uri)?;
        let work = move |job: &Job| explorer::open(job, question, &String::from_utf8_lossy(&bytes));
        app.compute(work).await
    };
    for_page(&app, logged(&uri, answer.await))
}
