# The specification: its frozen kit, both readers, the server, planted faults and Kaitai Struct.
scratch=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null || true; rm -rf "$scratch"' EXIT
export PYTHONPATH="$PWD/format-tests:$scratch" PYTHONDONTWRITEBYTECODE=1
# A reader answers from the tables alone.
export ENDBASE_SOLVED=off
kit() { python format-tests/run.py "$@" >"$scratch/$1.txt" && tail -n 1 "$scratch/$1.txt" || { cat "$scratch/$1.txt"; return 1; }; }

# What was released is frozen. If this fails, restore the kit: never update such a list or its digest.
(
    cd format-tests
    sha256sum --check --quiet <<<"f851a2b97d48c3e2bc89a06a984d253e99f2ca639ba0c955a54c45dd2082add9  SHA256SUMS"
    diff <(sort SHA256SUMS*) <(find files transcripts -type f -print0 | xargs -0 sha256sum | sort)
)
describe() { file --brief --magic-file spec/endbase.magic "$@" format-tests/files/quick/KNvKN.ebt; }
grep --quiet --line-regexp --fixed-strings "$(describe)" spec/README.md
[ "$(describe --mime-type)" = application/vnd.endbase.table ]

"$ENDBASE" serve --socket "$scratch/socket" --log-level error \
    --dir format-tests/files/quick --dir format-tests/files/r16-served &>"$scratch/server.log" &
for _ in {1..300}; do "$ENDBASE" status --socket "$scratch/socket" &>/dev/null && break; sleep 0.1; done
# These two mostly wait, so the rest runs meanwhile.
(kit server "$scratch/socket" && python tests/spec/planted_servers.py "$scratch/socket") &
server_tests=$!
npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$scratch" kaitai-struct-compiler@0.11.0 js-yaml@4

MYPYPATH=format-tests mypy --strict --cache-dir="$scratch/mypy" format-tests/*.py format-tests/second_reader tests/spec/*.py tests/fuzz/seeds.py
MYPYPATH=format-tests mypy --strict --cache-dir="$scratch/mypy" tests/spec/second_writer/*.py
python tests/spec/check_rules.py
python tests/spec/check_gaviota.py
if [ -n "${ENDBASE_REFERENCE:-}" ]; then
    cargo test --quiet --workspace --test spec answers -- --ignored --nocapture
fi

NODE_PATH="$scratch/node_modules" node tests/spec/compile_ksy.cjs spec/endbase_table.ksy "$scratch"
python tests/spec/check_kaitai.py "$ENDBASE" "$ENDBASE_TABLES"

kit reader -- "$ENDBASE" probe --json - --dir
kit reader --codecs 0,1,2 -- "$ENDBASE" probe --json - --dir
kit verifier -- "$ENDBASE" verify
kit reader -- python format-tests/reader.py
python tests/spec/planted_readers.py

# The second reader takes seconds for a block of the guided codec, so it gets fewer of those.
python tests/spec/compare_readers.py "$ENDBASE" "$ENDBASE_TABLES" 100 KQvKR KRvKP KPvKP KPPvK KBBvK
"$ENDBASE" generate KRvKR --dir "$scratch/default" &>/dev/null
python tests/spec/compare_readers.py "$ENDBASE" "$scratch/default" 8 KRvKR
# Without WDL, mates are written in codec 7.
"$ENDBASE" generate KPvK KRvKN --layers dtm --dir "$scratch/standalone" &>/dev/null
"$ENDBASE" generate KPvK KRvKN --layers wdl --effort quick --dir "$scratch/standalone" &>/dev/null
python tests/spec/compare_readers.py "$ENDBASE" "$scratch/standalone" 8 KPvK KRvKN
wait "$server_tests"
