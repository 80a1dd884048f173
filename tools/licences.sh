#!/usr/bin/env bash
# Fills a folder with the licences of everything that is linked into the binary. Needs jq.
#
#   tools/licences.sh FOLDER
set -euo pipefail
folder=$(realpath -m "${1:?usage: licences.sh FOLDER}")
cd "$(dirname "$0")/.."
mkdir -p "$folder/rust"

linked=$(cargo tree --locked -p tdforge -e normal,no-proc-macro --prefix none --format '{p}' | cut -d ' ' -f 1,2)
crates=$(cargo metadata --locked --format-version 1 --filter-platform "$(rustc -vV | sed -n 's/^host: //p')" |
    jq -r --arg linked "$linked" '
        .packages[] | select(.source and ("\(.name) v\(.version)" | IN($linked | split("\n")[])))
        | ["\(.name)-\(.version)", (.license // error("\(.name) names no licence")), .manifest_path,
           (.repository // .homepage // error("\(.name) names no source"))] | @tsv')

{
    echo "tdforge holds these crates, unchanged. A crate's folder has the licence files that it comes with."
    echo "\`rust\` has those of Rust's standard library."
    printf '\n| Crate | Licence | Source |\n|---|---|---|\n'
    while IFS=$'\t' read -r crate licence manifest source; do
        echo "| $crate | $licence | $source |"
        root=$(dirname "$manifest")
        find "$root" -maxdepth 2 -type f \( -iname 'licen[cs]e*' -o -iname 'copy[ir]*' -o -iname 'notice*' \) |
            while read -r file; do
                copy=$folder/$crate${file#"$root"}
                mkdir -p "$(dirname "$copy")"
                cp "$file" "$copy"
            done
    done <<<"$crates"
} >"$folder/README.md"

rust=$(rustc --print sysroot)/share/doc/rust
cp "$rust/COPYRIGHT-library.html" "$rust"/licenses/{Apache-2.0,MIT,Unicode-3.0}.txt "$folder/rust"
