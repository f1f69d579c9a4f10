# Stockfish 17.1 on Endbase beside stock, and the short form of the matches under faults.
ENDBASE_LIBRARY=$(dirname "$ENDBASE")/libendbase.a tests/matches/build-stockfish
skip=()
if [[ -z ${ENDBASE_REFERENCE:-} ]]; then
    # Stock answers without a table where a capture wins, so counts agree only on a whole set.
    echo "skipped play and node counts on real Syzygy files: ENDBASE_REFERENCE is not set"
    skip=(--skip on_real_syzygy_files --skip fifty_searches --skip a_search_with_no_clock)
fi
cargo test --workspace --test engines -- --ignored stockfish reports:: claims:: "${skip[@]}"
cargo test --workspace --test matches -- --ignored waits::
