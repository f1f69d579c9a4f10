# Stockfish 17.1 on Endbase beside stock, and the short form of the matches under faults.
ENDBASE_LIBRARY=$(dirname "$ENDBASE")/libendbase.a tests/matches/build-stockfish
skip=()
if [[ -z ${ENDBASE_REFERENCE:-} ]]; then
    echo "skipped play on real Syzygy files: ENDBASE_REFERENCE is not set"
    skip=(--skip on_real_syzygy_files)
fi
cargo test --workspace --test engines -- --ignored stockfish reports:: claims:: "${skip[@]}"
cargo test --workspace --test matches -- --ignored waits::
