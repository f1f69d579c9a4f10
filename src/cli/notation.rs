//! Moves in SAN.
