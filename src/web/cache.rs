//! Finished replies, by request. All that it holds came from one set of files.

use axum::http::Uri;
use lru::LruCache;

use super::reply::Reply;
use super::visitor::Audience;

/// About what an entry costs besides its request and its body.
const ENTRY_BYTES: usize = 200;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct CacheKey {
    /// The path and the query.
    target: Box<str>,
    wants_cbor: bool,
    pub audience: Audience,
}

impl CacheKey {
    pub fn new(target: &Uri, wants_cbor: bool, audience: Audience) -> Self {
        Self {
            // The cache counts lengths, so spare capacity goes.
            target: target.to_string().into(),
            wants_cbor,
            audience,
        }
    }
}

/// It differs whenever the files behind the answers may.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Revision {
    /// As the server has seen them.
    pub changes: u64,
    pub daemon: u64,
    pub folder: u64,
}

pub struct Cache {
    revision: Revision,
    replies: LruCache<CacheKey, Reply>,
    bytes: usize,
    limit: usize,
}

fn cost(key: &CacheKey, reply: &Reply) -> usize {
    ENTRY_BYTES + key.target.len() + reply.body.len()
}

impl Cache {
    pub fn new(limit: usize) -> Self {
        Self {
            revision: Revision::default(),
            replies: LruCache::unbounded(),
            bytes: 0,
            limit,
        }
    }

    pub fn len(&self) -> usize {
        self.replies.len()
    }

    fn keep_only(&mut self, revision: Revision) {
        if std::mem::replace(&mut self.revision, revision) != revision {
            self.replies.clear();
            self.bytes = 0;
        }
    }

    pub fn get(&mut self, revision: Revision, key: &CacheKey) -> Option<Reply> {
        self.keep_only(revision);
        self.replies.get(key).cloned()
    }

    pub fn insert(&mut self, revision: Revision, key: CacheKey, reply: Reply) {
        self.keep_only(revision);
        self.bytes += cost(&key, &reply);
        let mut dropped = self.replies.push(key, reply);
        loop {
            self.bytes -= dropped.map_or(0, |(key, reply)| cost(&key, &reply));
            if self.bytes <= self.limit {
                return;
            }
            dropped = self.replies.pop_lru();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_recently_used_replies_make_room() {
        let key = |target: &str| CacheKey::new(&target.parse().unwrap(), false, Audience::Anyone);
        let revision = Revision::default();
        let mut cache = Cache::new(2 * (ENTRY_BYTES + 1 + 100));
        for target in ["a", "b", "b", "a", "c"] {
            cache.insert(revision, key(target), Reply::new("text/plain", [0; 100]));
        }
        let held = ["a", "b", "c"].map(|target| cache.get(revision, &key(target)).is_some());
        assert_eq!(held, [true, false, true]);
        cache.insert(revision, key("d"), Reply::new("text/plain", [0; 1000]));
        assert_eq!((cache.len(), cache.bytes), (0, 0));
    }
}
