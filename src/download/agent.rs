//! The HTTP client: whom it trusts, how long it waits, and which proxy it goes through.

use std::sync::Arc;
use std::time::Duration;

use endbase_core::{Error, Result};
use endbase_folder::copy::CONNECTIONS;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Proxy};

/// A connection that is silent for so long counts as cut.
const PATIENCE: Duration = Duration::from_secs(30);

/// The client for a mirror whose URL has `scheme`.
pub(super) fn agent(scheme: &str) -> Result<Agent> {
    #[allow(
        deprecated,
        reason = "ring has no post-quantum keys, but is small and portable"
    )]
    let cryptography = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder()
        .root_certs(trusted()?)
        .unversioned_rustls_crypto_provider(Arc::new(cryptography));
    let config = Agent::config_builder()
        .tls_config(tls.build())
        .https_only(scheme == "https")
        .proxy(proxy(scheme)?)
        .user_agent(concat!("endbase/", env!("CARGO_PKG_VERSION")))
        .accept_encoding("identity")
        .http_status_as_error(false)
        .max_idle_connections_per_host(CONNECTIONS)
        .timeout_connect(Some(PATIENCE))
        .timeout_per_read(Some(PATIENCE))
        .timeout_per_write(Some(PATIENCE));
    Ok(config.build().new_agent())
}

#[cfg(not(target_os = "macos"))]
fn trusted() -> Result<RootCerts> {
    Ok(RootCerts::PlatformVerifier)
}

/// The bundle that comes with the system.
#[cfg(target_os = "macos")]
fn trusted() -> Result<RootCerts> {
    use ureq::tls::{PemItem, parse_pem};
    let path = std::env::var_os("SSL_CERT_FILE").unwrap_or("/etc/ssl/cert.pem".into());
    let bundle = std::fs::read(&path).map_err(|error| Error::from(error).at_path(path.as_ref()))?;
    let certificates = parse_pem(&bundle).filter_map(|item| match item {
        Ok(PemItem::Certificate(certificate)) => Some(certificate),
        _ => None,
    });
    Ok(RootCerts::new_with_certs(&Vec::from_iter(certificates)))
}

/// The name and value of `NAME_proxy`, in lower case or else in upper case.
fn proxy_variable(name: &str) -> Option<(String, String)> {
    let lower = format!("{name}_proxy");
    let upper = lower.to_ascii_uppercase();
    [lower, upper].into_iter().find_map(|name| {
        let value = std::env::var(&name).ok().filter(|it| !it.is_empty())?;
        Some((name, value))
    })
}

/// Reads the variables as curl does. ureq's own reading heeds no scheme, and goes round a proxy
/// that is misspelt.
fn proxy(scheme: &str) -> Result<Option<Proxy>> {
    let Some((name, value)) = proxy_variable(scheme).or_else(|| proxy_variable("all")) else {
        return Ok(None);
    };
    // The value may hold a password.
    let invalid = |_| Error::unavailable(format!("{name} is not the URL of a proxy"));
    let named = Proxy::new(value.trim()).map_err(invalid)?;
    let mut proxy = Proxy::builder(named.protocol())
        .host(named.host())
        .port(named.port());
    if let Some(user) = named.username() {
        proxy = proxy
            .username(user)
            .password(named.password().unwrap_or(""));
    }
    let (_, exempt) = proxy_variable("no").unwrap_or_default();
    for host in exempt.split([',', ' ']).filter(|it| !it.is_empty()) {
        let domain = host.trim_start_matches('.');
        proxy = proxy.no_proxy(domain).no_proxy(&format!(".{domain}"));
    }
    proxy.build().map(Some).map_err(invalid)
}
