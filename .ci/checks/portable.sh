# The core compiles for WebAssembly, and the crate for folders for Windows and macOS. Nothing is run there.
source .ci/targets wasm32-unknown-unknown x86_64-pc-windows-msvc aarch64-apple-darwin
export CARGO_TARGET_DIR=$PWD/target/portable

cargo clippy --quiet --package endbase-core --target wasm32-unknown-unknown -- -D warnings
for target in x86_64-pc-windows-msvc aarch64-apple-darwin; do
    cargo clippy --quiet --package endbase-folder --features copy --target $target -- -D warnings
done

# WebAssembly's standard library has these too, as calls that fail.
if grep -rnE 'std::(fs|net|os|process|thread|time)\b' src/core; then
    echo "The core makes no system calls" >&2
    exit 1
fi

# What an engine links, and the proof, need no crate under the GPL.
for package in endbase-c endbase-c-static endbase-proof; do
    test "$(cargo tree --package $package --edges normal | grep -c shakmaty)" = 0
done
