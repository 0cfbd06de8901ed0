//! The REST API. It holds no cluster credentials.

mod auth;
mod body;
mod change;
mod drain;
mod monitoring;
mod openapi;
mod paging;
mod problem;
mod routes;
mod tls;
mod waiting;

use std::net::TcpListener;

use actix_web::middleware::from_fn;
use actix_web::{HttpServer, web};
use app::App;
use utoipa_swagger_ui::SwaggerUi;

pub use auth::{KeyError, check_keys};
pub use monitoring::serve_metrics;
pub use openapi::*;
pub use tls::{TlsError, certificate};

/// Longer than clients and proxies keep an idle connection, so that none is closed just as it is used again.
const KEEP_ALIVE: std::time::Duration = std::time::Duration::from_secs(120);

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error(transparent)]
    Keys(#[from] KeyError),
    #[error(transparent)]
    Tls(#[from] TlsError),
    #[error(transparent)]
    Listener(#[from] std::io::Error),
}

/// Serves until `stop`, then takes no more connections and answers the open requests.
pub async fn serve(
    app: App,
    listener: TcpListener,
    stop: impl Future<Output = ()> + Send + 'static,
) -> Result<(), StartError> {
    let authenticator = web::Data::new(auth::Authenticator::new(&app.config.auth).await?);
    let rates = web::Data::new(auth::Rates::new(app.config.api.rate_limit));
    let tls = app.config.api.tls.as_ref().map(tls::server).transpose()?;
    let drain = drain::Drain::default();
    let stop = drain.clone().after(stop);
    let waiting = web::Data::new(waiting::Waiting::new(app.clone(), drain.clone()));
    let (app, document) = (web::Data::new(app), web::Data::new(document()));
    let factory = move || {
        let viewer = utoipa_swagger_ui::Config::from("/openapi.json").validator_url("none");
        actix_web::App::new()
            .configure(routes::all)
            .configure(routes::documents::routes)
            .route("/openapi.json", web::get().to(async |document: web::Data<serde_json::Value>| web::Json(document)))
            .service(web::redirect("/docs", "/docs/"))
            .service(SwaggerUi::new("/docs/{_:.*}").config(viewer))
            .default_service(web::to(problem::no_route))
            .app_data(web::PathConfig::default().error_handler(problem::bad_path))
            .app_data(web::QueryConfig::default().error_handler(problem::bad_query))
            .app_data(app.clone())
            .app_data(authenticator.clone())
            .app_data(rates.clone())
            .app_data(web::ThinData(drain.clone()))
            .app_data(waiting.clone())
            .app_data(document.clone())
            .wrap(from_fn(auth::guard))
            .wrap(from_fn(drain::deadline))
            .wrap(from_fn(monitoring::observe))
    };
    let server = HttpServer::new(factory)
        .tcp_nodelay(true)
        .keep_alive(KEEP_ALIVE)
        .shutdown_signal(stop)
        .shutdown_timeout(drain::LIMIT.as_secs());
    let server = match tls {
        Some(tls) => server.listen_rustls_0_23(listener, tls)?,
        None => server.listen(listener)?,
    };
    Ok(server.run().await?)
}
