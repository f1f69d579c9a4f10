# Trained tables of four pieces, with a pawn and with like pieces, proved value by value.
tables=$(mktemp -d)
trap 'rm -rf "$tables"' EXIT
cp "$ENDBASE_TABLES"/*.ebt "$tables"
trained=("$tables/KRvKP.ebt" "$tables/KBBvK.ebt")
rm "${trained[@]}"

"$ENDBASE" generate KRvKP KBBvK --only --effort default --dir "$tables"
"$ENDBASE" verify --deep "${trained[@]}"
ENDBASE_SIMD=portable "$ENDBASE" verify --deep --sample 50 "${trained[@]}"
for table in "${trained[@]}"; do
    quick=$(stat -c %s "$ENDBASE_TABLES/$(basename "$table")")
    small=$(stat -c %s "$table")
    echo "$(basename "$table"): $small bytes, and $quick with LZ4"
    [ $((3 * small)) -lt "$quick" ]
done

# Halved DTM, with en passant and with blanks.
"$ENDBASE" repack "$tables/KPvKP.ebt" --layers wdl --drop-layers
"$ENDBASE" generate KPvKP --only --layers dtm --effort max --dir "$tables"
"$ENDBASE" info "$tables/KPvKP.ebt" | grep --quiet halved
"$ENDBASE" verify --deep --sample 2000 "$tables/KPvKP.ebt"
