//! The kinds of route. Each puts its handler under the limits, and keeps paths from strangers.

use std::sync::Arc;

use axum::Extension;
use axum::body::Body;
use axum::extract::{Query, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, StatusCode, Uri, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodFilter, MethodRouter, get, on, post};
use endbase_study::notation::check_game_lengths;
use serde::de::DeserializeOwned;

use super::app::{App, Weight};
use super::cache::CacheKey;
use super::inquiry::Inquiry;
use super::job::Jobs;
use super::reply::{CBOR, Refusal, Reply};
use super::transfer::Transfers;
use super::visitor::{Audience, Ends, HostNames, is_direct, is_from_another_origin};
use super::{explorer, lichess};

/// The page loads nothing from elsewhere, and no text can become a script in it.
const POLICY: &str = "default-src 'self'; base-uri 'none'; object-src 'none'; \
    require-trusted-types-for 'script'";

/// What all requests share.
pub struct Shared {
    pub app: Arc<App>,
    pub names: HostNames,
    pub transfers: Transfers,
    pub jobs: Jobs,
}

type Route = MethodRouter<Arc<Shared>>;
type Answer = Result<Reply, Refusal>;

/// Stands before every route.
pub async fn guard(
    State(shared): State<Arc<Shared>>,
    Extension(ends): Extension<Ends>,
    request: Request,
    next: Next,
) -> Response {
    let (mut head, body) = request.into_parts();
    let admitted = match !head.method.is_safe() && is_from_another_origin(&head.headers) {
        true => Err(Refusal::OtherOrigin),
        false => shared.names.admit(&head, ends),
    };
    let mut response = match admitted {
        Ok(audience) => {
            head.extensions.insert(audience);
            next.run(Request::from_parts(head, body)).await
        }
        Err(refusal) => in_plain_text(shared.deliver(&head.uri, Err(refusal)).await),
    };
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

fn in_plain_text(answer: Answer) -> Response {
    let refused = |refusal: Refusal| (refusal.status(), refusal.without_paths().to_string());
    answer.map_err(refused).into_response()
}

impl Shared {
    /// Logs `answer`, and finds room for it.
    async fn deliver(&self, uri: &Uri, answer: Answer) -> Answer {
        let answer = async { self.transfers.send(answer?).await }.await;
        match &answer {
            Ok(_) => log::debug!("{uri}"),
            Err(refusal) if refusal.status().is_server_error() => log::warn!("{uri}: {refusal}"),
            Err(refusal) => log::debug!("{uri}: {refusal}"),
        }
        answer
    }

    async fn deliver_to_page(&self, uri: &Uri, answer: Answer) -> Response {
        let refused = |refusal: Refusal| {
            let problem = explorer::ProblemView::new(&refusal);
            (refusal.status(), Reply::json(&problem))
        };
        let answer = self.deliver(uri, answer).await;
        answer.map_err(refused).into_response()
    }
}

/// A route of Lichess's API, which any site may read. It replies in JSON or CBOR.
pub fn api_route<T: serde::Serialize + 'static>(
    handler: fn(&Inquiry, &shakmaty::Chess) -> endbase_core::Result<T>,
) -> Route {
    get(
        move |State(shared): State<Arc<Shared>>, uri: Uri, headers: HeaderMap| async move {
            let mut accepted = headers.get_all(header::ACCEPT).iter();
            let wants_cbor = accepted.any(|types| types.to_str().is_ok_and(|it| it.contains(CBOR)));
            let encode = if wants_cbor { Reply::cbor } else { Reply::json };
            let answer = async {
                let game = query::<lichess::ApiQuery>(&uri)?.game()?;
                let work = move |inquiry: &Inquiry| Ok(encode(&handler(inquiry, &game)?));
                let key = CacheKey::new(&uri, wants_cbor, Audience::Anyone);
                shared.app.recall(key, Weight::Api, work).await
            };
            in_plain_text(shared.deliver(&uri, answer.await).await)
        },
    )
}

/// A question of the explorer's page, all of which is in the query.
pub fn page_route<Q: DeserializeOwned + Send + 'static>(
    handler: fn(&Inquiry, Q) -> Answer,
) -> Route {
    cached_route(Weight::Light, handler)
}

/// Like [`page_route`], for a search that keeps many blocks decoded.
pub fn search_route<Q: DeserializeOwned + Send + 'static>(
    handler: fn(&Inquiry, Q) -> Answer,
) -> Route {
    cached_route(Weight::Heavy, handler)
}

fn cached_route<Q: DeserializeOwned + Send + 'static>(
    weight: Weight,
    handler: fn(&Inquiry, Q) -> Answer,
) -> Route {
    get(
        move |State(shared): State<Arc<Shared>>, Extension(audience), uri: Uri| async move {
            let answer = async {
                let asked = uri.clone();
                let work = move |inquiry: &Inquiry| handler(inquiry, query(&asked)?);
                let key = CacheKey::new(&uri, false, audience);
                shared.app.recall(key, weight, work).await
            };
            shared.deliver_to_page(&uri, answer.await).await
        },
    )
}

/// A text that the page posts. The handler gets none with a game that is too long.
pub fn text_route<Q: DeserializeOwned + Send + 'static>(
    handler: fn(&Inquiry, Q, &str) -> Answer,
) -> Route {
    post(
        move |State(shared): State<Arc<Shared>>, Extension(audience), uri: Uri, body: Body| async move {
            let answer = async {
                let bytes = shared.transfers.receive(body).await?;
                let asked = uri.clone();
                let work = move |inquiry: &Inquiry| {
                    let text = String::from_utf8_lossy(bytes.as_ref());
                    check_game_lengths(&text)?;
                    handler(inquiry, query(&asked)?, &text)
                };
                shared.app.compute(audience, Weight::Text, work).await
            };
            shared.deliver_to_page(&uri, answer.await).await
        },
    )
}

/// Starts, watches or ends the solving of a position, which only this machine's users may.
pub fn job_route<Q: DeserializeOwned + Send + 'static>(
    method: MethodFilter,
    handler: fn(&Arc<App>, &Jobs, Q) -> Answer,
) -> Route {
    on(
        method,
        move |State(shared): State<Arc<Shared>>,
              Extension(audience): Extension<Audience>,
              head: Parts| async move {
            let answer = match shared.app.solved() {
                _ if audience != Audience::ThisMachine || !is_direct(&head) => {
                    Err(Refusal::NotLocal)
                }
                Some(solved) if !solved.config.is_published => {
                    query(&head.uri).and_then(|asked| handler(&shared.app, &shared.jobs, asked))
                }
                _ => Err(Refusal::NoSolving),
            };
            shared.deliver_to_page(&head.uri, answer).await
        },
    )
}
