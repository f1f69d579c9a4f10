# Stockfish behind `uci`, and the PGN that the commands write, with python-chess as the referee.
tables=$(mktemp -d)
trap 'rm -rf "$tables"' EXIT
"$ENDBASE" copy --from "$ENDBASE_TABLES" --to "$tables" >/dev/null
(cd "$tables" && sha256sum --check --quiet SHA256SUMS)
"$ENDBASE" generate KQRvKR --effort quick --dir "$tables"
"$ENDBASE" verify --deep --sample 50000 "$tables/KQRvKR.ebt"

mypy --strict --cache-dir=/dev/null tests/commands/with_python_chess.py
python tests/commands/with_python_chess.py --endbase "$ENDBASE" --dir "$tables" \
    --wins 60 --draws 20 ${ENDBASE_REFERENCE:+--syzygy "$ENDBASE_REFERENCE/syzygy"}
if [[ -n ${ENDBASE_REFERENCE:-} ]]; then
    python tests/commands/with_python_chess.py --endbase "$ENDBASE" --dir "$tables" \
        --wins 24 --draws 6 --syzygy "$ENDBASE_REFERENCE/syzygy" --play-on-syzygy
else
    echo "skipped play on real Syzygy files: ENDBASE_REFERENCE is not set"
fi
