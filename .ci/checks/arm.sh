# 64-bit ARM under qemu: the codecs, the solver, the shared cache and the conformance kit.
target=aarch64-unknown-linux-gnu
scratch=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null || true; rm -rf "$scratch"' EXIT

source .ci/targets $target

export CARGO_TARGET_DIR=$PWD/target/arm CARGO_INCREMENTAL=0 CARGO_PROFILE_DEV_OPT_LEVEL=0
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc PYTHONDONTWRITEBYTECODE=1
export QEMU_LD_PREFIX=/usr/aarch64-linux-gnu QEMU_CPU=cortex-a76
# Optimising would take longer than the emulator takes to run all of this.
cargo test --quiet --target $target --no-default-features --features cli,generate \
    --no-run --test codecs --test daemon --message-format json-render-diagnostics >"$scratch/built"
built() { grep -o "\"executable\":\"[^\"]*/$1[-0-9a-f]*\"" "$scratch/built" | cut -d '"' -f 4; }

# The tests start the program by its path, so a script there hands it to the emulator.
program=$(built endbase)
mv "$program" "$scratch/endbase"
printf '#!/bin/sh\nexec qemu-aarch64 %s "$@"\n' "$scratch/endbase" >"$program"
chmod +x "$program"
mkdir -p "$CARGO_TARGET_DIR/$target/tmp/small-tables"
cp "$ENDBASE_TABLES"/*.ebt "$CARGO_TARGET_DIR/$target/tmp/small-tables"
cp -r target/tmp/syzygy-tables "$CARGO_TARGET_DIR/$target/tmp"

kit() { python format-tests/run.py "$@" >"$scratch/$1.txt" && tail -n 1 "$scratch/$1.txt" || { cat "$scratch/$1.txt"; return 1; }; }
"$program" serve --socket "$scratch/socket" --log-level error \
    --dir format-tests/files/quick --dir format-tests/files/r16-served &>"$scratch/server.log" &
for _ in {1..600}; do "$ENDBASE" status --socket "$scratch/socket" &>/dev/null && break; sleep 0.1; done
kit server "$scratch/socket" &
server_tests=$!

qemu-aarch64 "$(built codecs)" --quiet kernels:: example:: refusals::malformed
qemu-aarch64 "$(built daemon)" --quiet slots::a_result cache::the_ cache::a_hit cache::memory
kit reader -- "$program" probe --json - --dir
# As on a Raspberry Pi 4, with no optional instruction.
ENDBASE_SIMD=neon QEMU_CPU=cortex-a72 kit reader --only 'wi*' --only 'coder-*' -- "$program" probe --json - --dir

# The solver writes the same bytes as on this machine.
mkdir "$scratch/tables"
"$program" generate KPvK --effort quick --dir "$scratch/tables" &>/dev/null
for table in "$scratch"/tables/*.ebt; do cmp "$table" "$ENDBASE_TABLES/${table##*/}"; done
wait "$server_tests"
