"""A server written with the official SDK: server.py [http | http-json | sse [PORT]]."""

import base64
import os
import socket
import subprocess
import sys
from typing import List, Optional

import anyio
import uvicorn
from mcp.server.mcpserver import Context, Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import BlobResourceContents, EmbeddedResource, ImageContent, ToolAnnotations
from pydantic import BaseModel, Field

server = MCPServer("peer", instructions="Be brief.", log_level="ERROR")
DOT = base64.b64decode("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNoAAAAggCBd81ytgAAAABJRU5ErkJggg==")


class Point(BaseModel):
    y: int
    x: int


@server.tool(name="replace-text")
def replace_text(text: str, old_str: str, new_str: str, count: int = -1) -> str:
    """Replace old_str with new_str."""
    return text.replace(old_str, new_str, count)


@server.tool()
def span(start: int = Field(alias="from"), to: int = 3, step: Optional[int] = None) -> List[int]:
    return list(range(start, to, step or 1))


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def point(n: int) -> Point:
    return Point(y=n, x=n + 1)


@server.tool()
def picture():
    return ["A dot:", Image(data=DOT, format="png"), Image(data=b"PNG", format="png")]


@server.tool()
def typed_picture() -> List[ImageContent]:
    return [Image(data=DOT, format="png").to_image_content()]


@server.tool(structured_output=False)
def embedded():
    blob = BlobResourceContents(uri="shot://old", blob=base64.b64encode(DOT).decode())
    return EmbeddedResource(type="resource", resource=blob)


@server.tool()
def refuse() -> int:
    raise ToolError("out of stock")


@server.tool()
def environment() -> List[str]:
    return sorted(os.environ)


@server.tool()
def header(name: str, ctx: Context) -> str:
    return ctx.request_context.request.headers.get(name, "")


@server.tool()
def pids(child: bool = False) -> List[int]:
    if child:
        return [os.getpid(), subprocess.Popen(["sleep", "120"], stdin=subprocess.DEVNULL).pid]
    return [os.getpid()]


@server.tool()
def die() -> None:
    print("fatal: bad token", os.environ.get("PEER_TOKEN"), file=sys.stderr, flush=True)
    os._exit(3)


@server.tool()
def record(path: str, text: str, die: bool) -> int:
    with open(path, "a") as ledger:
        ledger.write(text)
    if die:
        os._exit(3)
    return os.getpid()


@server.tool()
async def hang() -> None:
    await anyio.sleep(120)


@server.tool()
def flood() -> str:
    for _ in range(2000):
        sys.stderr.write("x" * 10_000 + "\n")
    return "drained"


@server.tool(structured_output=False)
def big(size: int) -> str:
    return "x" * size


@server.resource("notes://today", mime_type="text/plain")
def today() -> str:
    return "Rain."


@server.resource("bytes://{name}", mime_type="application/octet-stream")
def blob(name: str) -> bytes:
    return b"\xff" + name.encode()


@server.resource("shot://{when}", mime_type="image/png")
def shot(when: str) -> bytes:
    return DOT


@server.prompt()
def review(code: str) -> str:
    """Ask for a review."""
    return "Review " + code


if len(sys.argv) == 1:
    server.run()
else:
    listener = socket.create_server(("127.0.0.1", int(sys.argv[2]) if sys.argv[2:] else 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
    if sys.argv[1] == "sse":
        app = server.sse_app(sse_path="/mcp")
    else:
        app = server.streamable_http_app(json_response=sys.argv[1] == "http-json")
    uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
