#!/usr/bin/env bash
# Prints the licences of the libraries that the program links, which must go with any copy of it.
set -euo pipefail
shopt -s nullglob nocaseglob
cd "$(dirname "$0")/.."

echo "crawlsight links these Rust libraries. Each one's source is published under its name and version."
cargo tree --locked --package crawlsight --edges normal,no-proc-macro --prefix none --no-dedupe \
    --format '{p}|{l}' | grep -v ' (' | sort -u | while IFS='|' read -r package licence; do
    printf '\n==== %s: %s\n' "$package" "$licence"
    for source in "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/"${package/ v/-}"; do
        for text in "$source"/{licen[cs]e,copying,copyright,notice}*; do
            [ ! -f "$text" ] || printf '\n%s\n' "$(<"$text")"
        done
    done
done
