//! Finding the daemon or a folder of tables.
