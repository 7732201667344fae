#!/usr/bin/env bash
# Prints the licences of the libraries that the program links, which must go with any copy of it.
set -euo pipefail
cd "$(dirname "$0")/.."

echo "crawlsight links these Rust libraries. Each one's source is published under its name and version."
cargo tree --locked --package crawlsight --edges normal,no-proc-macro --prefix none --no-dedupe \
    --format '{p}|{l}|{r}' | grep -v '^[^|]* (' | sort -u | while IFS='|' read -r package licence repository; do
    printf '\n==== %s: %s\n%s\n' "$package" "$licence" "$repository"
    # A library that wraps one in C has that one's licence further down.
    find "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/"${package/ v/-}" -maxdepth 4 -type f ! -name '*.rs' \
        \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'copyright*' -o -iname 'notice*' \) \
        -printf '\n' -exec cat {} \;
done
