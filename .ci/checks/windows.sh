# The Windows archive under Wine: the conformance kit, the commands and the C libraries.
scratch=$(mktemp -d)
export WINEPREFIX=$scratch/wine WINEDEBUG=-all LC_ALL=C.UTF-8 PYTHONDONTWRITEBYTECODE=1 no_proxy=127.0.0.1
trap 'wineserver --kill || true; rm -rf "$scratch"' EXIT

source .ci/targets x86_64-pc-windows-gnu
unpack_archive windows-x86_64 "$scratch"
archive=$scratch/archive

export ENDBASE_WINDOWS=$scratch/programs ENDBASE_SYZYGY=$PWD/target/tmp/syzygy-tables
mkdir "$WINEPREFIX" "$ENDBASE_WINDOWS" "$scratch/drive"
cp "$archive/lib/endbase.dll" "$ENDBASE_WINDOWS"
# Wine maps a program that is aligned to pages, and would read any other whole for each of the kit's cases.
x86_64-w64-mingw32-objcopy --strip-all --file-alignment 4096 {"$archive","$ENDBASE_WINDOWS"}/endbase.exe
compile() { x86_64-w64-mingw32-gcc -Wall -Werror -I "$archive/include" -o "$ENDBASE_WINDOWS/$1" "${@:2}"; }
compile engine.exe tests/windows/engine.c
compile fathom.exe tests/windows/fathom.c
compile probe-shared.exe clients/c/examples/probe.c -L "$archive/lib" -lendbase
compile probe-static.exe clients/c/examples/probe.c "$archive/lib/libendbase.a" -lntdll -lole32 -luserenv -lws2_32
compile bcryptprimitives.dll -shared tests/windows/prng.c

# With a server that stays, a program starts in a fraction of the time.
wineserver --persistent
WINEDLLOVERRIDES='mscoree,mshtml=' wineboot --init &>"$scratch/boot.log"
ln -s "$scratch/drive" "$WINEPREFIX/dosdevices/t:"

kit() { python format-tests/run.py "$@" >"$scratch/$1.txt" && tail -n 1 "$scratch/$1.txt" || { cat "$scratch/$1.txt"; return 1; }; }
mypy --strict --cache-dir="$scratch/mypy" tests/windows/*.py release/*.py
python -m unittest discover --start-directory tests/windows
kit reader -- wine "$ENDBASE_WINDOWS/endbase.exe" probe --json - --dir
kit verifier -- wine "$ENDBASE_WINDOWS/endbase.exe" verify
