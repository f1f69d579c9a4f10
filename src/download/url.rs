//! The address of a mirror, with its secrets kept apart.

use std::fmt;
use std::str::FromStr;

use base64::Engine;
use endbase_core::{Error, Result};
use endbase_folder::mirror_index::MIRROR_INDEX;
use percent_encoding::{
    AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode,
};
use ureq::Proxy;
use ureq::http::Uri;

/// What people paste, and a URL cannot hold.
const PASTED: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`');
const IN_NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

/// Whether `text` is meant as a URL, of any scheme, and not as a path.
pub fn is_url(text: &str) -> bool {
    text.trim().split_once(':').is_some_and(|(scheme, rest)| {
        let is_scheme = scheme.len() > 1 && scheme.bytes().all(|it| it.is_ascii_alphanumeric());
        is_scheme && (rest.starts_with("//") || is_known(scheme))
    })
}

fn is_known(scheme: &str) -> bool {
    scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https")
}

/// The URL of a folder. It displays without its user, password and query, and no error repeats them.
pub struct MirrorUrl {
    /// It ends in a slash.
    folder: Uri,
    /// Empty, or with its question mark. It goes with every request, since it may be a token.
    query: String,
    /// The value of the `Authorization` header.
    pub(super) credentials: Option<String>,
}

impl FromStr for MirrorUrl {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parts = text.trim().split_once("://");
        let (scheme, rest) = (parts.filter(|(scheme, _)| is_known(scheme))).ok_or(
            Error::unavailable("a URL has to start with https:// or http://"),
        )?;
        let (authority, rest) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
        // A part of a password would be taken for the host, and the rest be sent there.
        if rest.contains('@') {
            return Err(Error::unavailable(
                "a URL has an @ after its host: in a password write / ? # as %2F %3F %23, \
                 and elsewhere write @ as %40",
            ));
        }
        let (user, host) = match authority.rsplit_once('@') {
            Some((user, host)) => (Some(user), host),
            None => (None, authority),
        };
        let rest = utf8_percent_encode(rest.split('#').next().unwrap_or(""), PASTED).to_string();
        let (path, query) = rest.split_at(rest.find('?').unwrap_or(rest.len()));
        let path = path.strip_suffix(MIRROR_INDEX).unwrap_or(path);
        if [".ebt", ".rtbw", ".rtbz"]
            .iter()
            .any(|it| path.ends_with(it))
        {
            return Err(Error::unavailable(
                "a URL names one table: give its folder's URL, and name the ending",
            ));
        }
        let (scheme, path) = (scheme.to_ascii_lowercase(), path.trim_end_matches('/'));
        let folder = format!("{scheme}://{host}{path}/").parse::<Uri>().ok();
        let has_port = host.rsplit(']').next().is_some_and(|it| it.contains(':'));
        let folder = folder.filter(|it| {
            it.host().is_some_and(|host| !host.is_empty()) && it.port().is_some() == has_port
        });
        Ok(Self {
            folder: folder.ok_or(Error::unavailable("a URL has no valid host, port or path"))?,
            query: query.to_owned(),
            credentials: user.map(basic_credentials),
        })
    }
}

fn basic_credentials(user: &str) -> String {
    let (name, password) = user.split_once(':').unwrap_or((user, ""));
    let pair = Vec::from_iter(percent_decode_str(&format!("{name}:{password}")));
    format!("Basic {}", base64::prelude::BASE64_STANDARD.encode(pair))
}

impl MirrorUrl {
    pub(super) fn scheme(&self) -> &str {
        self.folder.scheme_str().unwrap_or_default()
    }

    /// The URL of a file in the folder, to show.
    pub(super) fn shown(&self, name: &str) -> String {
        format!("{self}{}", utf8_percent_encode(name, IN_NAME))
    }

    /// The same, to ask for.
    pub(super) fn request(&self, name: &str) -> String {
        self.shown(name) + &self.query
    }

    pub(super) fn is_exempt_from(&self, proxy: &Proxy) -> bool {
        proxy.is_no_proxy(&self.folder)
    }

    /// Whether `other` has the same scheme, host and port.
    pub(super) fn shares_server(&self, other: &Uri) -> bool {
        (other.scheme(), other.authority()) == (self.folder.scheme(), self.folder.authority())
    }
}

impl fmt::Display for MirrorUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.folder.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_are_told_from_paths() {
        for url in ["https://a.test", " HTTP://a.test", "ftp://a", "https:/a"] {
            assert!(is_url(url), "{url}");
        }
        for path in ["tables", r"C:\tables", "C://tables", "./http://a", "a:b"] {
            assert!(!is_url(path), "{path}");
        }
    }

    #[test]
    fn a_folder_may_be_pasted_in_many_forms() {
        for text in [
            "https://a.test/my%20tables",
            " HTTPS://a.test/my tables/ ",
            "https://a.test/my%20tables/endbase-index.json",
            "https://me:p@ss@a.test/my%20tables/?token=1#top",
        ] {
            let url: MirrorUrl = text.parse().unwrap();
            assert_eq!(url.to_string(), "https://a.test/my%20tables/");
        }
    }

    #[test]
    fn a_name_stays_one_part_of_the_path() {
        let url: MirrorUrl = "http://[::1]:81?key=1".parse().unwrap();
        assert_eq!(
            url.request("%2e? #"),
            "http://[::1]:81/%252e%3F%20%23?key=1"
        );
    }

    #[test]
    fn a_password_is_decoded_and_no_refusal_repeats_it() {
        let url: MirrorUrl = "http://Aladdin:open%20sesame@a.test".parse().unwrap();
        // The example in RFC 7617.
        assert_eq!(
            url.credentials.unwrap(),
            "Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ=="
        );
        for text in [
            "ftp://me:secret@a.test",
            "http://me:12/secret@a.test",
            "http://me:secret",
            "http://me:secret@",
            "https:/me:secret@a.test",
            "http://me:secret@a.test/KQvK.ebt",
        ] {
            let error = text.parse::<MirrorUrl>().err().expect(text);
            assert!(!error.to_string().contains("secret"));
        }
    }
}
