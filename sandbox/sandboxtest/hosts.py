"""A client for the tests of allowed hosts. It is pointed only at the suite's own servers."""

from __future__ import annotations

import http.client
import os
import socket
import threading
import urllib.error
import urllib.parse
import urllib.request


def get(url: str, data: bytes | None = None) -> bytes:
    """Return the body of the answer, whatever its status."""
    try:
        with urllib.request.urlopen(url, data, timeout=30) as answer:
            return bytes(answer.read())
    except urllib.error.HTTPError as error:
        with error:
            return b"%d %b" % (error.code, error.read())


def tunnel(host: str, port: int) -> http.client.HTTPConnection:
    """Connect as a client does for TLS."""
    connection = http.client.HTTPConnection(urllib.parse.urlsplit(os.environ["https_proxy"]).netloc, timeout=30)
    connection.set_tunnel(host, port)
    connection.connect()
    return connection


def ask(connection: http.client.HTTPConnection) -> bytes:
    connection.request("GET", "/")
    return connection.getresponse().read()


def own_server() -> bytes:
    """Fetch from a server inside the sandbox."""
    with socket.create_server(("127.0.0.1", 0)) as server:

        def answer() -> None:
            with server.accept()[0] as client:
                client.recv(4096)
                client.sendall(b"HTTP/1.0 200 OK\r\n\r\nown")

        threading.Thread(target=answer, daemon=True).start()
        return get(f"http://127.0.0.1:{server.getsockname()[1]}")
