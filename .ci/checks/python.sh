# The Python package, as a user installs it: built by pip from a git URL, and run outside the checkout.
root=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# What the module links is free of the GPL, and the rest of the workspace needs no Python.
test "$(cargo tree --package endbase-python --features extension --edges normal | grep -c shakmaty)" = 0
test "$(cargo tree --workspace | grep -c pyo3)" = 0

# A repository of the files as they are, committed or not.
git init -q --bare "$scratch/repository"
snapshot() { git --git-dir "$scratch/repository" --work-tree . -c user.name=ci -c user.email= "$@"; }
snapshot add --all
snapshot commit -q -m Snapshot

# Unoptimised, which is quickest, and beside the workspace's build, whose dependencies it shares.
cd "$scratch"
CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$root/target} CARGO_PROFILE_DEV_OPT_LEVEL=0 MATURIN_PEP517_ARGS="--profile dev --locked" \
    pip wheel -q --wheel-dir wheels "git+file://$scratch/repository#subdirectory=clients/python"
pip install -q --no-index --target site wheels/endbase-*-cp39-abi3-*.whl
export PYTHONPATH=$scratch/site PYTHONDONTWRITEBYTECODE=1

(cd "$root/clients/python" && mypy --strict --cache-dir "$scratch/mypy" endbase ../../benches/python)
python3 -m mypy.stubtest endbase
python3 -m unittest discover -s "$root/clients/python/tests"
