//! Finding out what mirrors offer: from an index, or by asking for the names of Syzygy files.

use std::collections::BTreeSet;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use endbase_core::format::syzygy;
use endbase_core::index::MAX_PIECES;
use endbase_core::{Error, Layer, Layers, Material, Result};
use endbase_folder::copy::{CONNECTIONS, Halt, Offer, Source, share_out, syzygy_name};
use endbase_folder::mirror_index::{MAX_FILE_BYTES, MIRROR_INDEX, MirrorIndex};
use ureq::http::StatusCode;

use super::file::RemoteFile;
use super::reply::{Reply, Setback, WEB_PAGE};
use super::server::{DownloadEvent, OnDownloadEvent, Server};
use super::url::MirrorUrl;

const MAGIC_BYTES: u64 = 4;

struct Mirror {
    server: Arc<Server>,
    /// The first answer that was taken to mean "not here", and may mean something else.
    doubt: OnceLock<String>,
}

impl Mirror {
    /// Asks for `name`, or for its first bytes, and has `read` make sense of the reply. `None` if
    /// there is no such file.
    fn look<T>(
        &self,
        name: &str,
        first_bytes: Option<u64>,
        halt: &Halt,
        read: impl Fn(Reply) -> Result<Option<T>, Setback>,
    ) -> Result<Option<T>> {
        let attempt = || {
            let reply = self.server.get(name, first_bytes.map(|it| 0..it), halt)?;
            match reply.status() {
                StatusCode::OK | StatusCode::PARTIAL_CONTENT => return read(reply),
                StatusCode::NOT_FOUND | StatusCode::GONE => {}
                // Object stores answer so for a name that they lack.
                StatusCode::FORBIDDEN | StatusCode::RANGE_NOT_SATISFIABLE => {
                    self.doubt(&reply.refusal())
                }
                _ => return Err(Error::unavailable(reply.refusal()).into()),
            }
            reply.discard();
            Ok(None)
        };
        let found = self.server.persist(name, halt, attempt);
        found.map_err(|error| error.at(self.server.url.shown(name)))
    }

    fn doubt(&self, why: &str) {
        self.doubt.get_or_init(|| why.to_owned());
    }

    fn index(&self) -> Result<Option<MirrorIndex>> {
        self.look(MIRROR_INDEX, None, &Halt::default(), |reply| {
            let is_web_page = reply.is_web_page();
            let text = reply.start(MirrorIndex::MAX_BYTES + 1)?;
            match MirrorIndex::parse(&text) {
                Err(_) if is_web_page || text.trim_ascii_start().starts_with(b"<") => {
                    self.doubt(WEB_PAGE);
                    Ok(None)
                }
                index => Ok(Some(index?)),
            }
        })
    }

    fn file(&self, name: &str, bytes: u64) -> Arc<RemoteFile> {
        Arc::new(RemoteFile {
            server: self.server.clone(),
            name: name.to_owned(),
            bytes,
        })
    }

    /// Its first bytes tell a table from the page that some servers send for every name.
    fn syzygy_file(&self, ending: Material, layer: Layer, halt: &Halt) -> Result<Option<Offer>> {
        let Some(name) = syzygy_name(ending, layer) else {
            return Ok(None);
        };
        self.look(&name, Some(MAGIC_BYTES), halt, |reply| {
            let (size, is_web_page) = (reply.span()?.file_bytes, reply.is_web_page());
            let magic = reply.start(MAGIC_BYTES)?.try_into().ok();
            if magic.and_then(syzygy::layer_of) != Some(layer) {
                match is_web_page {
                    true => self.doubt(WEB_PAGE),
                    false => self.doubt(&format!("its {name} is not a Syzygy file of {layer}")),
                }
                return Ok(None);
            }
            let bytes = (size.filter(|&it| it <= MAX_FILE_BYTES))
                .ok_or(Error::unavailable("the server does not tell its size"))?;
            let file = self.file(&name, bytes);
            Ok(Some(Offer::syzygy(ending, layer, bytes, file)))
        })
    }
}

/// A source that grows by what mirrors offer.
pub struct Mirrors {
    source: Source,
    /// Those with no index, in the user's order.
    unindexed: Vec<Mirror>,
    /// By piece count and layer, the place of the one that last had such a file. Mirrors keep each
    /// kind in a folder of its own, so this spares most of the requests that would fail.
    likeliest: [[AtomicUsize; Layer::ALL.len()]; MAX_PIECES + 1],
    asked: BTreeSet<(Material, Layer)>,
    hear: OnDownloadEvent,
}

impl Mirrors {
    /// Adds to `source` what the indexes at `urls` list. A request that fails is made again up to
    /// `retries` times in a row. With no URL, nothing is sent anywhere.
    pub fn open(
        mut source: Source,
        urls: Vec<MirrorUrl>,
        retries: u32,
        hear: OnDownloadEvent,
    ) -> Result<Self> {
        let mut unindexed = Vec::new();
        for url in urls {
            let mirror = Mirror {
                server: Arc::new(Server::new(url, retries, hear.clone())?),
                doubt: OnceLock::new(),
            };
            let Some(index) = mirror.index()? else {
                unindexed.push(mirror);
                continue;
            };
            let offer = |entry| Offer::indexed(entry, mirror.file(&entry.name, entry.bytes));
            (index.files().iter().filter_map(offer)).for_each(|offer| source.add(offer));
        }
        Ok(Self {
            source,
            unindexed,
            likeliest: Default::default(),
            asked: BTreeSet::new(),
            hear,
        })
    }

    /// What has been found so far.
    pub fn source(&self) -> &Source {
        &self.source
    }

    /// Asks the mirrors with no index for those `layers` of `endings` that the source lacks.
    /// Returns how many it found.
    pub fn look_for(
        &mut self,
        endings: impl IntoIterator<Item = Material>,
        layers: Layers,
    ) -> Result<usize> {
        if self.unindexed.is_empty() {
            return Ok(0);
        }
        let mut files = Vec::new();
        for ending in endings {
            if (3..=MAX_PIECES).contains(&ending.piece_count()) {
                let lacking = layers.without(self.source.layers(ending)).iter();
                files.extend(lacking.map(|layer| (ending, layer)));
            }
        }
        files.retain(|&file| syzygy::extension(file.1).is_some() && self.asked.insert(file));
        let (names, done) = (files.len(), AtomicUsize::new(0));
        let found = share_out(files, CONNECTIONS, |(ending, layer), halt| {
            let offer = self.find(ending, layer, halt)?;
            let done = done.fetch_add(1, Relaxed) + 1;
            (self.hear)(DownloadEvent::Asked { done, names });
            Ok(offer)
        })?;
        let offers = found.into_iter().flatten();
        Ok(offers.map(|offer| self.source.add(offer)).count())
    }

    /// The same for all endings, up to the first piece count that has none after one that has some.
    pub fn look_for_all(&mut self, layers: Layers) -> Result<()> {
        let (all, mut has_smaller) = (Vec::from_iter(Material::all_up_to(MAX_PIECES)), false);
        for endings in all.chunk_by(|a, b| a.piece_count() == b.piece_count()) {
            let found = self.look_for(endings.iter().copied(), layers)?;
            let is_offered = |&ending: &Material| !self.source.layers(ending).is_empty();
            if has_smaller && !endings.iter().any(is_offered) {
                break;
            }
            has_smaller |= found > 0;
        }
        Ok(())
    }

    fn find(&self, ending: Material, layer: Layer, halt: &Halt) -> Result<Option<Offer>> {
        let likeliest = &self.likeliest[ending.piece_count()][layer as usize];
        let in_turn = self.unindexed.iter().enumerate().cycle();
        let in_turn = in_turn.skip(likeliest.load(Relaxed));
        for (place, mirror) in in_turn.take(self.unindexed.len()) {
            if let Some(offer) = mirror.syzygy_file(ending, layer, halt)? {
                likeliest.store(place, Relaxed);
                return Ok(Some(offer));
            }
        }
        Ok(None)
    }

    /// What may explain why a table was not found.
    pub fn doubts(&self) -> impl Iterator<Item = String> {
        self.unindexed.iter().map(|Mirror { server, doubt }| {
            let url = &server.url;
            match doubt.get() {
                Some(doubt) => format!("{url} gives no {MIRROR_INDEX}, and {doubt}"),
                None => {
                    format!("{url} has no {MIRROR_INDEX}, so only Syzygy files can be found there")
                }
            }
        })
    }
}
