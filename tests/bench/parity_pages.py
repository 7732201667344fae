#!/usr/bin/env python3
"""Makes a corpus for the accuracy runs of docs/limits.md from folders of saved HTML pages.

OUT/pages gets an even sample of each folder, and OUT/markdown each page's copy from four converters
and an extractor. Each page gains one sentence with a `<` in it, as few pages have one.
It needs html2text, markdownify and trafilatura from PyPI, pandoc on PATH, and turndown
from npm on NODE_PATH.
"""

import argparse
import hashlib
import subprocess
import sys
from pathlib import Path

import html2text  # type: ignore[import-not-found]
import markdownify  # type: ignore[import-not-found]
import trafilatura  # type: ignore[import-not-found]
from bs4 import UnicodeDammit  # type: ignore[import-not-found]

BYTES = range(3_000, 100_000)
RELATION = "<p>Store it in air that is &lt; 40 percent humid.</p>"
TURNDOWN = """
const fs = require('fs'), service = new (require('turndown'))().remove(['script', 'style']);
for (const page of process.argv.slice(1)) {
  const copy = page.replace(/pages\\/([^/]*)\\.html$/, 'markdown/$1.turndown.md');
  try { fs.writeFileSync(copy, service.turndown(fs.readFileSync(page, 'utf8'))); }
  catch (error) { console.error(`turndown gave up on ${page}`); }
}
"""


def pandoc(html: str) -> str:
    command = ["pandoc", "--sandbox", "--quiet", "--from", "html", "--to", "gfm"]
    return subprocess.run(
        command, input=html, text=True, capture_output=True, check=True, timeout=60
    ).stdout


def extract(html: str) -> str:
    copy = trafilatura.extract(html, output_format="markdown", include_links=True)
    if not copy:
        raise ValueError("no main text")
    return str(copy)


CONVERTERS = {
    "html2text": html2text.html2text,
    "markdownify": markdownify.markdownify,
    "pandoc": pandoc,
    "trafilatura": extract,
}


def sample(folder: Path, count: int) -> list[Path]:
    """By a hash of the name, so that every run takes the same pages."""
    pages = [
        page
        for page in folder.rglob("*.html")
        if page.is_file() and page.stat().st_size in BYTES
    ]
    pages.sort(
        key=lambda page: hashlib.sha256(bytes(page.relative_to(folder))).digest()
    )
    return pages[:count]


def with_relation(html: str) -> str:
    """After the middle paragraph."""
    parts = html.split("</p>")
    if len(parts) > 1:
        parts[len(parts) // 2] = RELATION + parts[len(parts) // 2]
    return "</p>".join(parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("folders", nargs="+", metavar="FOLDER:COUNT")
    arguments = parser.parse_args()
    pages, copies = arguments.out / "pages", arguments.out / "markdown"
    for folder in pages, copies:
        folder.mkdir(parents=True)
    for folder, count in (entry.rsplit(":", 1) for entry in arguments.folders):
        folder = Path(folder)
        for page in sample(folder, int(count)):
            name = "-".join(
                (folder.name, *page.relative_to(folder).with_suffix("").parts[-2:])
            )
            html = UnicodeDammit(page.read_bytes(), is_html=True).unicode_markup.lstrip(
                "\ufeff"
            )
            html = with_relation(html)
            # The mark overrides the charset that the page declares.
            (pages / f"{name}.html").write_text(html, encoding="utf-8-sig")
            for converter, convert in CONVERTERS.items():
                try:
                    (copies / f"{name}.{converter}.md").write_text(
                        convert(html), encoding="utf-8"
                    )
                except Exception as error:
                    print(
                        f"{converter} gave up on {name}: {type(error).__name__}",
                        file=sys.stderr,
                    )
    subprocess.run(["node", "-e", TURNDOWN, *sorted(pages.iterdir())], check=True)


if __name__ == "__main__":
    main()
