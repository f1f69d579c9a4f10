# Stockfish 17.1 on Endbase beside stock, and the short form of the matches under faults.
ENDBASE_LIBRARY=$(dirname "$ENDBASE")/libendbase.a tests/matches/build-stockfish
cargo test --workspace --test engines -- --ignored stockfish::
cargo test --workspace --test matches -- --ignored waits::
