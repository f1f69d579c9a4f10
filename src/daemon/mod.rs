//! Drives, the cache and connections.
