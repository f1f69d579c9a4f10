//! Finished replies, by request.

use lru::LruCache;

use super::reply::Reply;

/// About what an entry costs besides its request and its body.
const ENTRY_BYTES: usize = 200;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct CacheKey {
    /// The path and the query.
    pub target: String,
    pub wants_cbor: bool,
    /// Counts the times that tables were added, since each may change a reply.
    pub generation: u64,
}

pub struct Cache {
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
            replies: LruCache::unbounded(),
            bytes: 0,
            limit,
        }
    }

    pub fn len(&self) -> usize {
        self.replies.len()
    }

    pub fn get(&mut self, key: &CacheKey) -> Option<Reply> {
        self.replies.get(key).cloned()
    }

    pub fn insert(&mut self, key: CacheKey, reply: Reply) {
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
        let key = |target: &str| CacheKey {
            target: target.to_owned(),
            wants_cbor: false,
            generation: 0,
        };
        let mut cache = Cache::new(2 * (ENTRY_BYTES + 1 + 100));
        for target in ["a", "b", "b", "a", "c"] {
            cache.insert(key(target), Reply::new("text/plain", [0; 100]));
        }
        let held = ["a", "b", "c"].map(|target| cache.get(&key(target)).is_some());
        assert_eq!(held, [true, false, true]);
        cache.insert(key("d"), Reply::new("text/plain", [0; 1000]));
        assert_eq!((cache.len(), cache.bytes), (0, 0));
    }
}
