# The daemon's tests that need root, other programs or time: drives that fail, hang and are pulled out,
# exFAT, permissions, socket activation, the first run and a short soak. Most of them only wait.
cargo test --workspace --test daemon -- --ignored --test-threads 4
