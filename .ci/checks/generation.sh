# The solver against other people's tables, a full drive, and the Snakemake workflow.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

python tests/oracles/gaviota.py "$ENDBASE" "$ENDBASE_TABLES" &
gaviota=$!

snakemake --quiet all --snakefile workflow/Snakefile --directory "$work" --cores 2 \
    --config endbase="$ENDBASE" dir="by snakemake" pieces=4 effort=quick threads=1 2>"$work/log" ||
    { cat "$work/log"; exit 1; }
for table in "$ENDBASE_TABLES"/*.ebt; do
    cmp "$table" "$work/by snakemake/$(basename "$table")"
done
echo "Snakemake made the same $(ls "$work/by snakemake" | wc -l) tables"
snakemake --dry-run --snakefile workflow/Snakefile --directory "$work" --cores 2 \
    --config endbase="$ENDBASE" dir="by snakemake" pieces=4 effort=quick memory=3G scratch="$work" &>"$work/log" &&
    grep --quiet "Nothing to be done" "$work/log" || { cat "$work/log"; exit 1; }
tests/generate/on-a-cluster "$ENDBASE" "$ENDBASE_TABLES"
wait "$gaviota"

cargo test --workspace --test generate -- --ignored
cargo test --workspace --test reach -- --ignored every_ending_of_four

# The second writer makes the kit's later cases again, byte for byte.
"$ENDBASE" generate KBBvKN --effort quick --dir "$work/by snakemake"
mkdir "$work/trained" "$work/kit"
cp format-tests/files/{guided/{KNvK,KRvKN},halved/KRvK,regional/KPvK}.ebt "$work/trained"
PYTHONPATH=format-tests python -B tests/spec/second_writer "$work/by snakemake" "$work/trained" "$work/kit"
for case in "$work"/kit/*; do diff --recursive --brief "$case" "format-tests/files/${case##*/}"; done

if [ -n "${ENDBASE_REFERENCE:-}" ]; then
    ENDBASE_TABLES="$work/by snakemake" ENDBASE_ONE_IN=17 \
        cargo test --workspace --test oracles -- --ignored --nocapture
    cargo test --workspace --test reach -- --ignored mates_under_the_rule
fi
