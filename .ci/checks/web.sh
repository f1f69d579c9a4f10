# `endbase web`: a hung drive, Lichess's own client, and the explorer in Chromium. Also `find` on
# Syzygy files.
cargo test --quiet --workspace --test web -- --ignored
if [ -n "${ENDBASE_REFERENCE:-}" ]; then
    cargo test --quiet --workspace --test find -- --ignored
fi
python tests/web/with_berserk.py --endbase "$ENDBASE" --dir "$ENDBASE_TABLES" \
    ${ENDBASE_REFERENCE:+--syzygy "$ENDBASE_REFERENCE/syzygy"}

cd tests/web/browser
npm install --silent --no-audit --no-fund --ignore-scripts
npm run --silent lint
npm test --silent
