# The core compiles for WebAssembly, and the program and the C libraries link for macOS. Nothing is run there.
source .ci/targets wasm32-unknown-unknown aarch64-apple-darwin
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cargo clippy --quiet --target-dir target/portable --package endbase-core --target wasm32-unknown-unknown -- -D warnings
unpack_archive macos-arm64 "$scratch"
file --brief "$scratch/archive/endbase" | grep 'Mach-O 64-bit arm64 executable'
file --brief "$scratch/archive/lib/libendbase.dylib" | grep 'Mach-O 64-bit arm64 dynamically linked shared library'

# WebAssembly's standard library has these too, as calls that fail.
if grep -rnE 'std::(fs|net|os|process|thread|time)\b' src/core; then
    echo "The core makes no system calls" >&2
    exit 1
fi

# What an engine links, and the proof, need no crate under the GPL.
for package in endbase-c endbase-c-static endbase-proof; do
    test "$(cargo tree --package $package --edges normal | grep -c shakmaty)" = 0
done
