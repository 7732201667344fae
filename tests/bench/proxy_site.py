"""The origin of the proxy benchmark: nginx, writing pages of three sizes from memory."""

import random

SIZES = {"1k": 1_000, "100k": 100_000, "1m": 1_000_000}
PAGES = 100
# nginx takes no longer string in its settings.
BLOCK_BYTES = 4_000
BLOCKS = 25
SENTENCE = (
    "the arm of a brass desk lamp turns in three places and stays where you leave it"
)
WORDS = SENTENCE.split()
HEAD = (
    "<!doctype html><html lang='en'><head><meta charset='utf-8'><title>Lamps at $uri</title>"
    "<meta name='description' content='Lamps for a desk.'></head><body>"
    "<nav><a href='/'>Home</a></nav><main><h1>Lamps</h1>"
)
TAIL = "</main></body></html>"


def markup(seed: int, size: int) -> str:
    """Sections of text, links and lists, with a tag every 30 bytes or so."""
    chance = random.Random(seed)

    def words(count: int) -> str:
        return " ".join(chance.choices(WORDS, k=count))

    text = ""
    while True:
        page = chance.randrange(PAGES)
        section = (
            f"<section class='card'><h2>{words(3)}</h2><p>{words(20)} <em>{words(2)}</em> "
            f"<a href='/stable/1k/{page}'>{words(2)}</a> {words(12)}.</p>"
            f"<ul><li><span class='item'>{words(4)}</span></li><li>{words(5)}</li></ul></section>"
        )
        if len(text) + len(section) > size:
            return text.ljust(size)
        text += section


def settings(port: int) -> str:
    """`/stable/SIZE/N` is always the same. `/changing/SIZE/N` shows a new id at each request."""
    blocks = "".join(
        f'map "" $b{nth} {{ default "{markup(nth, BLOCK_BYTES)}"; }}\n'
        for nth in range(BLOCKS)
    )
    locations = ""
    for name, size in SIZES.items():
        many = "".join(f"${{b{nth % BLOCKS}}}" for nth in range(size // BLOCK_BYTES))
        body = many or markup(0, size - len(HEAD) - len(TAIL))
        for kind, stamp in [("stable", ""), ("changing", "<p>Request $request_id</p>")]:
            locations += f'location /{kind}/{name}/ {{ return 200 "{HEAD}{stamp}{body}{TAIL}"; }}\n'
    return f"""{blocks}
        server {{
            listen 127.0.0.1:{port} backlog=4096;
            default_type text/html;
            add_header Cache-Control public;
            location / {{ return 404; }}
            location = / {{ return 200 "{HEAD}{markup(0, 2000)}{TAIL}"; }}
            location = /robots.txt {{
                default_type text/plain;
                return 200 "User-agent: *\\nAllow: /\\n";
            }}
            {locations}
        }}"""
