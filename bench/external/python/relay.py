"""Run an agent's command, and pass its HTTP requests to the host, one at a time.

A request goes to standard output as a line "PATH LENGTH" and its body. The answer comes from standard input as a line
"STATUS TYPE LENGTH" and its body. An end of that input stops the agent. All that the agent prints goes to standard
error, and this program exits as the agent did.
"""

from __future__ import annotations

import contextlib
import http.server
import os
import pathlib
import secrets
import signal
import socket
import socketserver
import subprocess
import sys
import threading
import urllib.parse
from typing import Callable

# It opens only this relay, and keeps other users of a shared loopback from spending the job's budget.
TOKEN = "relay-" + secrets.token_hex(16)
MAX_BODY = 32 << 20

turn = threading.Lock()
agent: subprocess.Popen[bytes]


def ask(path: str, body: bytes) -> tuple[int, str, bytes]:
    with turn:
        sys.stdout.buffer.write(f"{path} {len(body)}\n".encode() + body)
        sys.stdout.buffer.flush()
        head = sys.stdin.buffer.readline().split()
        if not head:
            # Only its own group, since a server that it has started may be what a task asks for.
            with contextlib.suppress(OSError):
                os.killpg(agent.pid, signal.SIGKILL)
            threading.Event().wait()
        return int(head[0]), head[1].decode(), sys.stdin.buffer.read(int(head[2]))


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.read_body()
        if body is None:
            self.send_error(413)
        elif TOKEN not in (self.headers["X-Api-Key"], self.headers.get("Authorization", "").rpartition(" ")[2]):
            print("relay: a request lacks the key that OPENAI_API_KEY and ANTHROPIC_API_KEY hold", file=sys.stderr)
            self.send_error(401)
        else:
            status, kind, answer = ask(urllib.parse.quote(self.path.partition("?")[0])[:200] or "/", body)
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)

    do_GET = do_POST

    def read_body(self) -> bytes | None:
        """Return None for one that is too long."""
        if self.headers.get("Transfer-Encoding", "").lower() != "chunked":
            size = int(self.headers.get("Content-Length", 0))
            return self.rfile.read(size) if 0 <= size <= MAX_BODY else None
        body = bytearray()
        while True:
            size = int(self.rfile.readline(100).partition(b";")[0], 16)
            if not 0 <= size <= MAX_BODY - len(body):
                return None
            body += self.rfile.read(size)
            self.rfile.readline(100)
            if size == 0:
                return bytes(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


def serve(connection: socket.socket) -> None:
    with connection, contextlib.suppress(OSError, ValueError):  # the client has gone, or does not speak HTTP
        Handler(connection, ("", 0), socketserver.BaseServer(("", 0), Handler))


def main(command: str) -> None:
    global agent
    accept: Callable[[], socket.socket]
    try:
        server = socket.create_server(("127.0.0.1", 0), backlog=128)
        port, accept = server.getsockname()[1], lambda: server.accept()[0]
    except OSError:
        print("relay: this sandbox has no loopback, so only $AGENT_DIR/bin/python can reach the model", file=sys.stderr)
        here = os.path.dirname(os.path.abspath(__file__))
        site = next(pathlib.Path(os.environ["AGENT_DIR"]).glob("lib/python*/site-packages"))
        (site / "a_relay.pth").write_text(f"{here}\nimport relay_pipes; relay_pipes.replace_tcp()\n")
        sys.path.append(here)
        import relay_pipes

        port, accept = relay_pipes.PORT, relay_pipes.listen()

    url = f"http://127.0.0.1:{port}"
    env = {**os.environ, "OPENAI_API_KEY": TOKEN, "ANTHROPIC_API_KEY": TOKEN, "ANTHROPIC_BASE_URL": url}
    env.update(OPENAI_BASE_URL=url + "/v1", OPENAI_API_BASE=url + "/v1")
    # From a file, or the command's text would be in its process's name, for a model's pkill -f to match.
    agent = subprocess.Popen(["/bin/sh", command], env=env, stdin=subprocess.DEVNULL, stdout=2, preexec_fn=os.setpgrp)

    def dispatch() -> None:
        while True:
            threading.Thread(target=serve, args=(accept(),), daemon=True).start()

    threading.Thread(target=dispatch, daemon=True).start()
    code = agent.wait()
    sys.stderr.flush()
    os._exit(code if code >= 0 else 128 - code)  # a thread may hold standard input, for which Python would wait


if __name__ == "__main__":
    main(sys.argv[1])
