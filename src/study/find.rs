//! Searching an ending for positions of a kind.
