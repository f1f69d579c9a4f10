# The C library, the Fathom swap with a real engine, and the systemd files.
built=$(dirname "$ENDBASE")
syzygy=$built/../tmp/syzygy-tables
[ -z "${ENDBASE_REFERENCE:-}" ] || syzygy=$ENDBASE_REFERENCE/syzygy
scratch=$(mktemp -d)
"$ENDBASE" serve --dir "$ENDBASE_TABLES" --socket "$scratch/socket" --log-level error >/dev/null &
daemon=$!
trap 'kill $daemon; wait; rm -r "$scratch"' EXIT

echo "Exports"
functions() { nm --dynamic --defined-only --format=just-symbols "$1" | sort; }
lacking=$(comm -23 <(functions "$(cc -print-file-name=libfathom.so.1)") <(functions "$built/libendbase.so"))
# These five work on the insides of Syzygy files.
test "$(echo $lacking)" = "encode first_ei leading_pawn num_tables probe_table"
# What an engine links is free of the GPL.
test "$(ar t "$built/libendbase.a" | grep -c shakmaty)" = 0

echo "C and C++, shared and static"
flags=(-Wall -Wextra -Werror -I clients/c/include)
shared=(-L "$built" -lendbase "-Wl,-rpath,$built" -lpthread)
cc "${flags[@]}" tests/engines/interface.c "$built/libendbase.a" -lpthread -ldl -lm -o "$scratch/static"
c++ "${flags[@]}" -x c++ tests/engines/interface.c "${shared[@]}" -o "$scratch/shared"
cc "${flags[@]}" -std=c99 -pedantic clients/c/examples/probe.c "${shared[@]}" -o "$scratch/probe"
timeout 60 sh -c 'until "$0" status --socket "$1" >/dev/null 2>&1; do sleep 0.1; done' "$ENDBASE" "$scratch/socket"
for tables in "$ENDBASE_TABLES" "$scratch/socket"; do
    "$scratch/static" "$tables" "$syzygy"
    "$scratch/shared" "$tables" "$syzygy"
done
answer=$(ENDBASE_SOCKET="$scratch/socket" "$scratch/probe" "k7/8/1K6/8/8/8/8/7R w")
test "$(echo $answer)" = "wdl 2 dtz 1 dtm 1 best h1h8"

echo "Beside an engine's own Fathom"
whose_fathom() {
    cc "${flags[@]}" tests/engines/beside_fathom.c "$@" "-Wl,-rpath,$built" -lpthread -ldl -lm -o "$scratch/beside"
    basename "$("$scratch/beside")"
}
test "$(whose_fathom -L "$built" -lfathom -lendbase)" = libfathom.so.1
test "$(whose_fathom "$built/libendbase.a" -lfathom)" = libfathom.so.1
test "$(whose_fathom -L "$built" -lendbase)" = libendbase.so

echo "Fathom, Pyrrhic and Ethereal"
cargo test --workspace --test engines -- --ignored --skip stockfish --skip reports:: --skip claims::

echo "systemd"
python3 -m unittest discover -s tests/engines
