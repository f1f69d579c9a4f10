//! The socket's messages and the shared cache's layout.
