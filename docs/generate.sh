#!/usr/bin/env bash
# Writes the reference pages from the declarations in the source. The same tests, run without
# UPDATE_DOCS, fail when a page is out of date.
set -euo pipefail
cd "$(dirname "$0")/.."
UPDATE_DOCS=1 cargo test --workspace --all-features reference_is_current
