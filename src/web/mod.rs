//! The HTTP server: the Lichess API and the explorer.
