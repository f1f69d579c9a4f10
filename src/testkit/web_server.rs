//! A real `endbase web` on a port of its own, and a bare client. Include it beside `mod common`.

use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::path::Path;
use std::process::{Child, Stdio};
use std::time::Duration;

use serde_json::Value;
use tempfile::NamedTempFile;

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(90);

/// Dropping it kills the process.
pub struct Server {
    pub child: Child,
    pub address: SocketAddr,
    log: NamedTempFile,
}

impl Server {
    pub fn on(folder: &Path, args: &[&str]) -> Self {
        Self::start("--dir", folder, args)
    }

    /// `source` is `--dir` or `--socket`.
    pub fn start(source: &str, path: impl AsRef<OsStr>, args: &[&str]) -> Self {
        let log = NamedTempFile::new().unwrap();
        let mut command = crate::endbase();
        command.args(["web", "--listen", "127.0.0.1:0", source]);
        command.arg(path).args(args).stdout(Stdio::piped());
        let mut child = command.stderr(log.reopen().unwrap()).spawn().unwrap();
        let mut line = String::new();
        let mut output = BufReader::new(child.stdout.take().unwrap());
        output.read_line(&mut line).unwrap();
        let address = line.split('/').nth(2).and_then(|it| it.parse().ok());
        let said = std::fs::read_to_string(&log).unwrap();
        Self {
            child,
            address: address.expect(&said),
            log,
        }
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap()
    }

    pub fn connect(&self) -> Connection {
        let stream = TcpStream::connect(self.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.set_nodelay(true).unwrap();
        Connection(BufReader::new(stream))
    }

    pub fn get(&self, target: &str) -> Response {
        self.connect().get(target)
    }

    #[track_caller]
    pub fn standard(&self, fen: &str) -> Value {
        self.get(&target("/standard", fen)).json()
    }

    #[track_caller]
    pub fn mainline(&self, fen: &str) -> Value {
        self.get(&target("/standard/mainline", fen)).json()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn target(path: &str, fen: impl ToString) -> String {
    format!("{path}?fen={}", fen.to_string().replace(' ', "_"))
}

pub struct Connection(BufReader<TcpStream>);

impl Connection {
    pub fn send(&mut self, text: &str) -> io::Result<()> {
        self.0.get_mut().write_all(text.as_bytes())
    }

    pub fn send_get(&mut self, target: &str) {
        let request = format!("GET {target} HTTP/1.1\r\nhost: localhost\r\n\r\n");
        self.send(&request).unwrap();
    }

    pub fn get(&mut self, target: &str) -> Response {
        self.send_get(target);
        self.receive().expect("a response")
    }

    /// `headers` are whole lines, and the first may be `host`.
    pub fn ask(&mut self, method: &str, target: &str, headers: &str, body: &str) -> Response {
        self.send_request(method, target, headers, body);
        self.receive().expect("a response")
    }

    pub fn send_request(&mut self, method: &str, target: &str, headers: &str, body: &str) {
        let length = format!("content-length: {}", body.len());
        let host = if headers.starts_with("host") {
            ""
        } else {
            "host: localhost\r\n"
        };
        let head = format!("{method} {target} HTTP/1.1\r\n{host}{headers}{length}");
        // The server may refuse a long request before it is all sent.
        let _ = self.send(&format!("{head}\r\n\r\n{body}"));
    }

    /// `None` once the server has closed the connection.
    pub fn receive(&mut self) -> Option<Response> {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            match self.0.read_line(&mut head) {
                Err(error) if error.kind() == io::ErrorKind::ConnectionReset => return None,
                Ok(0) => return None,
                read => _ = read.unwrap(),
            }
        }
        let mut response = Response {
            status: head[9..12].parse().unwrap(),
            head,
            body: Vec::new(),
        };
        let length = response.header("content-length");
        response.body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
        self.0.read_exact(&mut response.body).unwrap();
        Some(response)
    }
}

pub struct Response {
    pub status: u16,
    head: String,
    pub body: Vec<u8>,
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        let mut lines = self.head.lines();
        lines.find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        assert_eq!(self.status, 200, "{}", self.text());
        assert_eq!(self.header("content-type"), Some("application/json"));
        serde_json::from_slice(&self.body).unwrap()
    }

    /// Asserts the status, and that the body has `words`.
    #[track_caller]
    pub fn says(&self, status: u16, words: &str) -> &Self {
        let text = self.text();
        assert!(
            self.status == status && text.contains(words),
            "{}: {text}",
            self.status
        );
        self
    }
}
