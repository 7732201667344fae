"""Serves one of the test APIs on loopback, and prints its port: serve.py rest|graphql VERSION.

It ends when its standard input does.
"""

import logging
import os
import socket
import sys
import threading
from importlib import import_module

import uvicorn


def end_with_input() -> None:
    sys.stdin.read()
    os._exit(0)


def main() -> None:
    kind, version = sys.argv[1:]
    # It logs each refused query in full.
    logging.getLogger("strawberry.execution").disabled = True
    listener = socket.create_server(("127.0.0.1", 0))
    port = listener.getsockname()[1]
    app = getattr(import_module(f"{kind}_apps"), version)(f"http://127.0.0.1:{port}")
    threading.Thread(target=end_with_input, daemon=True).start()
    print(port, flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


if __name__ == "__main__":
    main()
