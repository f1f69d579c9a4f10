//! Who is asking, under which name, and from which page.

use std::net::IpAddr;

use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, Version, header};

use super::reply::Refusal;

/// A proxy on this machine adds one of these to the requests that it passes on.
const PROXY_HEADERS: [&str; 5] = [
    "forwarded",
    "via",
    "x-forwarded-for",
    "x-forwarded-host",
    "x-real-ip",
];

/// Who will read a reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Audience {
    /// A user of this machine, who may see its paths.
    ThisMachine,
    Anyone,
}

/// The addresses of a connection.
#[derive(Clone, Copy)]
pub struct Ends {
    pub client: IpAddr,
    pub server: IpAddr,
}

impl Ends {
    fn is_here(self, address: IpAddr) -> bool {
        let address = address.to_canonical();
        address.is_loopback() || address.is_unspecified() || address == self.server.to_canonical()
    }
}

/// The names under which the server is meant to be reached.
///
/// Any site can point its own name at this machine, and a browser then lets it read the replies.
/// It cannot do that with an address, so every address is accepted.
pub struct HostNames {
    /// This machine's.
    own: Vec<String>,
    /// Those that the user gave, which may be a proxy's.
    given: Vec<String>,
}

/// The name or address in a `Host` header, without the port.
fn bare(host: &str) -> Option<String> {
    let host: Authority = host.parse().ok()?;
    let name = host.host().trim_matches(['[', ']']).trim_end_matches('.');
    Some(name.to_ascii_lowercase())
}

impl HostNames {
    pub fn new(machine: &str, given: &[String]) -> Self {
        let short = machine.split('.').next().unwrap_or(machine);
        let own = ["localhost", machine, short, &format!("{short}.local")];
        Self {
            own: own.into_iter().filter_map(bare).collect(),
            given: given.iter().filter_map(|name| bare(name)).collect(),
        }
    }

    /// Refuses a request for another name.
    pub fn admit(&self, request: &Parts, ends: Ends) -> Result<Audience, Refusal> {
        let name = match request.headers.get(header::HOST) {
            Some(host) => host.to_str().ok().and_then(bare).unwrap_or_default(),
            // No browser leaves it out.
            None => "localhost".to_owned(),
        };
        let names_this_machine = match name.parse() {
            Ok(address) => ends.is_here(address),
            Err(_) if self.own.contains(&name) || name.ends_with(".localhost") => true,
            Err(_) if self.given.contains(&name) => false,
            Err(_) => return Err(Refusal::OtherHost),
        };
        let is_passed_on = PROXY_HEADERS
            .iter()
            .any(|&it| request.headers.contains_key(it));
        Ok(
            match names_this_machine && ends.is_here(ends.client) && !is_passed_on {
                true => Audience::ThisMachine,
                false => Audience::Anyone,
            },
        )
    }
}

/// Whether a browser sent this for another site's page.
pub fn is_from_another_origin(headers: &HeaderMap) -> bool {
    // The first survives a proxy that changes `Host`, but only secure origins and localhost get it.
    match text(headers, "sec-fetch-site") {
        Some(site) => !matches!(site, "same-origin" | "none"),
        None => names_another_origin(headers),
    }
}

fn names_another_origin(headers: &HeaderMap) -> bool {
    text(headers, "origin").is_some_and(|origin| {
        let hosts = origin.split_once("://").zip(text(headers, "host"));
        !hosts.is_some_and(|((_, theirs), ours)| theirs.eq_ignore_ascii_case(ours))
    })
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    Some(headers.get(name)?.to_str().unwrap_or_default())
}

/// Whether it bears no mark of a proxy that adds no header and changes `Host`. Such a proxy leaves
/// the page's own origin in the request, and may speak HTTP/1.0, which no browser does.
pub fn is_direct(request: &Parts) -> bool {
    request.version != Version::HTTP_10
        && !is_from_another_origin(&request.headers)
        && !names_another_origin(&request.headers)
}

#[cfg(test)]
mod tests {
    use super::Audience::*;
    use super::*;

    #[test]
    fn only_a_client_on_this_machine_that_names_it_is_its_user() {
        let names = HostNames::new("Pi.example.org", &["chess.club:443".to_owned()]);
        for (client, host, audience) in [
            ("127.0.0.1", "localhost:9000", Some(ThisMachine)),
            ("::ffff:127.0.0.1", "[::1]:9000", Some(ThisMachine)),
            ("192.0.2.1", "192.0.2.1:9000", Some(ThisMachine)),
            ("192.0.2.1", "PI.local.", Some(ThisMachine)),
            ("192.0.2.7", "192.0.2.1:9000", Some(Anyone)),
            ("192.0.2.7", "localhost", Some(Anyone)),
            ("192.0.2.7", "pi:9000", Some(Anyone)),
            ("127.0.0.1", "chess.club", Some(Anyone)),
            ("127.0.0.1", "198.51.100.1", Some(Anyone)),
            ("127.0.0.1", "localhost.example.com", None),
            ("127.0.0.1", "127.0.0.1.example.com", None),
            ("127.0.0.1", "", None),
        ] {
            let request = axum::http::Request::builder().header("host", host);
            let ends = Ends {
                client: client.parse().unwrap(),
                server: "192.0.2.1".parse().unwrap(),
            };
            let found = names.admit(&request.body(()).unwrap().into_parts().0, ends);
            assert_eq!(found.ok(), audience, "{client} {host}");
        }
    }
}
