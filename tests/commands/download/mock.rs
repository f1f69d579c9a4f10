//! A web server on the loopback that misbehaves as a test tells it to.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::{fs, thread};

#[derive(Clone, Debug)]
pub struct Request {
    /// As the request's first line has it.
    pub target: String,
    /// By their names in lower case.
    pub headers: HashMap<String, String>,
    /// How many requests for the same target came before it.
    pub earlier: usize,
}

impl Request {
    /// The last part of the path.
    pub fn name(&self) -> &str {
        let path = self.target.split('?').next().unwrap();
        path.rsplit('/').next().unwrap()
    }

    /// The first and the last byte that it asks for.
    pub fn range(&self) -> Option<(usize, usize)> {
        let range = self.headers.get("range")?.strip_prefix("bytes=")?;
        let (first, last) = range.split_once('-')?;
        Some((first.parse().ok()?, last.parse().ok()?))
    }
}

#[derive(Default)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<String>,
    pub body: Vec<u8>,
    /// The connection is closed after so many bytes of the body.
    pub cut_after: Option<usize>,
}

impl Response {
    pub fn status(status: u16) -> Self {
        Self {
            status,
            ..Self::default()
        }
    }

    /// All of `body`, whatever was asked for.
    pub fn whole(body: impl Into<Vec<u8>>) -> Self {
        Self {
            body: body.into(),
            ..Self::status(200)
        }
    }

    /// What `request` asks for of `bytes`.
    pub fn part(bytes: &[u8], request: &Request) -> Self {
        let Some((first, last)) = request.range() else {
            return Self::whole(bytes);
        };
        let (size, last) = (bytes.len(), last.min(bytes.len() - 1));
        if first > last {
            return Self::status(416);
        }
        let part = Self {
            body: bytes[first..=last].to_vec(),
            ..Self::status(206)
        };
        part.with(format!("Content-Range: bytes {first}-{last}/{size}"))
    }

    /// As a sound server of `folder` answers.
    pub fn file(folder: &Path, request: &Request) -> Self {
        let bytes = fs::read(folder.join(request.name()));
        bytes.map_or(Self::status(404), |bytes| Self::part(&bytes, request))
    }

    pub fn web_page() -> Self {
        Self::whole("<!DOCTYPE html><h1>Sorry</h1>").with("Content-Type: text/html")
    }

    pub fn with(mut self, header: impl Into<String>) -> Self {
        self.headers.push(header.into());
        self
    }

    pub fn cut_after(self, bytes: usize) -> Self {
        let cut_after = Some(bytes).filter(|&it| it < self.body.len());
        Self { cut_after, ..self }
    }
}

type Log = Mutex<Vec<Request>>;

/// It keeps its port until the tests end.
pub struct Mock {
    pub address: String,
    log: Arc<Log>,
}

impl Mock {
    pub fn start(answer: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Self {
            address: listener.local_addr().unwrap().to_string(),
            log: Arc::default(),
        };
        let (log, answer) = (mock.log.clone(), Arc::new(answer));
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (log, answer) = (log.clone(), answer.clone());
                thread::spawn(move || converse(&stream, &log, &*answer));
            }
        });
        mock
    }

    /// A sound server of `folder`.
    pub fn of(folder: &Path) -> Self {
        let folder = folder.to_owned();
        Self::start(move |request| Response::file(&folder, request))
    }

    pub fn url(&self) -> String {
        format!("http://{}/tables", self.address)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.log.lock().unwrap().clone()
    }

    /// The sum of the ranges that were asked for of the file `name`.
    pub fn bytes_asked_of(&self, name: &str) -> usize {
        let requests = self.requests().into_iter().filter(|it| it.name() == name);
        let ranges = requests.map(|it| it.range().unwrap());
        ranges.map(|(first, last)| last + 1 - first).sum()
    }
}

fn converse(
    mut stream: &TcpStream,
    log: &Log,
    answer: &dyn Fn(&Request) -> Response,
) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut lines = BufReader::new(stream).lines().map_while(Result::ok);
    while let Some(first) = lines.next() {
        let target = first.split(' ').nth(1).unwrap().to_owned();
        let header = |line: String| {
            let (name, value) = line.split_once(": ")?;
            Some((name.to_ascii_lowercase(), value.to_owned()))
        };
        let headers = lines.by_ref().map_while(header).collect();
        let mut requests = log.lock().unwrap();
        let request = Request {
            earlier: requests.iter().filter(|it| it.target == target).count(),
            target,
            headers,
        };
        requests.push(request.clone());
        drop(requests);
        let response = answer(&request);
        let (status, length) = (response.status, response.body.len());
        let mut head = vec![format!(
            "HTTP/1.1 {status} Mock\r\nContent-Length: {length}"
        )];
        head.extend(response.headers);
        stream.write_all((head.join("\r\n") + "\r\n\r\n").as_bytes())?;
        stream.write_all(&response.body[..response.cut_after.unwrap_or(length)])?;
        if response.cut_after.is_some() {
            break;
        }
    }
    Ok(())
}
