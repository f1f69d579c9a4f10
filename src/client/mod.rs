//! What an engine links to use the daemon.
