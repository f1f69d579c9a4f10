//! Which path does what.

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::{Method, StatusCode, header};
use axum::middleware::from_fn_with_state;
use axum::routing::{MethodFilter, get};
use tower_http::cors::{AllowHeaders, Any, CorsLayer};

use super::endpoints::{Shared, api_route, guard, job_route, page_route, search_route, text_route};
use super::{explorer, lichess, page};

pub fn router(shared: Arc<Shared>) -> Router {
    let any_origin = CorsLayer::new()
        .allow_origin(Any)
        .allow_methods([Method::GET, Method::HEAD])
        .allow_headers(AllowHeaders::mirror_request())
        .allow_private_network(true)
        .vary([header::ACCEPT]);
    let counters = |State(shared): State<Arc<Shared>>| async move { shared.app.counters() };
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
        .route("/explorer/review", page_route(explorer::review))
        .route("/explorer/pgn", page_route(explorer::pgn))
        .route("/explorer/endings", page_route(explorer::endings))
        .route("/explorer/ending", page_route(explorer::ending))
        .route("/explorer/zugzwangs", search_route(explorer::zugzwangs))
        .route("/explorer/practice", page_route(explorer::practice))
        .route("/explorer/exercises", page_route(explorer::exercises))
        .route("/explorer/solutions", page_route(explorer::solutions))
        .route("/explorer/open", text_route(explorer::open))
        .route("/explorer/offer", page_route(explorer::offer))
        .route(
            "/explorer/solve",
            job_route(MethodFilter::POST, explorer::solve),
        )
        .route("/explorer/job", job_route(MethodFilter::GET, explorer::job))
        .route(
            "/explorer/cancel",
            job_route(MethodFilter::POST, explorer::cancel),
        )
        .route("/", get(page::index))
        .route("/page/{file}", get(page::file))
        .fallback(|| async { (StatusCode::NOT_FOUND, "no such path") })
        .layer(from_fn_with_state(shared.clone(), guard))
        .with_state(shared)
}
