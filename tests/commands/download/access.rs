//! Redirects, passwords and proxies.

use super::*;

/// `me:s3cr/t`, as a URL and as a header have it.
const USER: &str = "me:s3cr%2Ft";
const CREDENTIALS: &str = "Basic bWU6czNjci90";

fn redirect(to: String) -> Response {
    Response::status(302).with(format!("Location: {to}"))
}

#[track_caller]
fn keeps_secrets(said: Outcome) -> Outcome {
    let text = format!("{}{}", said.out, said.err);
    assert!(!text.contains("s3cr") && !text.contains("bWU6"), "{text}");
    said
}

#[test]
fn a_password_goes_to_its_own_server_and_to_no_other() {
    let (mirror, target) = (mirror_of("KQvK"), tempdir().unwrap());
    let store = Mock::of(mirror.path());
    let (folder, elsewhere) = (mirror.path().to_owned(), store.url());
    let front = Mock::start(move |request| match &*request.target {
        _ if request
            .headers
            .get("authorization")
            .is_none_or(|it| it != CREDENTIALS) =>
        {
            Response::status(401)
        }
        "/moved/index" => Response::whole(fs::read(folder.join(INDEX)).unwrap()),
        _ if request.name() == INDEX => redirect("/moved/index".to_owned()),
        _ => redirect(format!("{elsewhere}/{}", request.name())),
    });
    let url = format!("http://{USER}@{}/tables?key=s3cr3t", front.address);
    keeps_secrets(run(copy_from(&url).arg("--to").arg(target.path())).ok());
    assert_same_file(mirror.path(), target.path(), "KQvK.ebt");
    assert!(front.requests()[0].target.ends_with("?key=s3cr3t"));
    assert!(store.requests().iter().all(|it| it.range().is_some()));
    let seen = format!("{:?}", store.requests());
    assert!(!seen.contains("authorization") && !seen.contains("s3cr"));
}

#[test]
fn another_server_that_asks_for_the_password_does_not_get_it() {
    let other = Mock::start(|_| Response::status(401));
    let elsewhere = other.url();
    let front = Mock::start(move |_| redirect(elsewhere.clone()));
    let said = run(&mut copy_from(&format!("http://{USER}@{}", front.address)));
    keeps_secrets(said).failed().says("401 Unauthorized");
    assert!(matches!(&other.requests()[..], [only] if !only.headers.contains_key("authorization")));
}

#[test]
fn no_message_has_the_password() {
    let refused = |answer: fn(&Request) -> Response, args: &[&str]| {
        let mock = Mock::start(answer);
        let url = format!("http://{USER}@{}/?key=s3cr3t", mock.address);
        let args = args.iter().map(|arg| arg.replace("URL", &url));
        keeps_secrets(run(copy_from(&url).args(args))).failed()
    };
    let absent = |_: &Request| Response::status(404);
    refused(absent, &["KQvK"]).says("lacks KQvK");
    refused(absent, &["--layers", "dtm"]).says("no table with dtm in http://127.0.0.1:");
    refused(absent, &["URL"]).says("only --from takes a URL");
    refused(absent, &["--to", "URL"]).says("only --from takes a URL");
    refused(|_| Response::status(403), &["KQvK"]).says("403 Forbidden");
    refused(|_| Response::status(500), &["--retries", "1"]).says("trying again");
    refused(|it| redirect(it.target.clone()), &[]).says("redirects in a circle");
}

#[test]
fn the_proxy_variables_are_honoured() {
    let mirror = mirror_of("KQvK");
    // Whether the requests went to the proxy, which answers them itself.
    let is_proxied = |variables: &[(&str, &str)]| {
        let [server, proxy] = [(); 2].map(|()| Mock::of(mirror.path()));
        let (mut copy, target) = (copy_from(&server.url()), tempdir().unwrap());
        let proxy_url = format!("http://{USER}@{}", proxy.address);
        for (name, value) in variables {
            copy.env(name, value.replace("PROXY", &proxy_url));
        }
        run(copy.arg("--to").arg(target.path())).ok();
        for request in proxy.requests() {
            assert!(request.target.starts_with(&server.url()));
            assert_eq!(request.headers["proxy-authorization"], CREDENTIALS);
        }
        assert_ne!(server.requests().is_empty(), proxy.requests().is_empty());
        server.requests().is_empty()
    };
    assert!(is_proxied(&[("http_proxy", "PROXY")]));
    assert!(is_proxied(&[
        ("ALL_PROXY", "PROXY"),
        ("no_proxy", "a.test")
    ]));
    assert!(!is_proxied(&[("https_proxy", "PROXY")]));
    for exempt in ["a.test, 127.0.0.1", "*"] {
        assert!(!is_proxied(&[
            ("HTTP_PROXY", "PROXY"),
            ("NO_PROXY", exempt)
        ]));
    }
}

#[test]
fn a_misspelt_proxy_is_not_gone_round() {
    let [server, proxy] = [(); 2].map(|()| Mock::start(|_| Response::status(404)));
    let misspelt = format!("htp://{USER}@{}", proxy.address);
    let said = run(copy_from(&server.url()).env("http_proxy", misspelt)).failed();
    keeps_secrets(said).says("http_proxy is not the URL of a proxy");
    assert!(server.requests().is_empty());
}
