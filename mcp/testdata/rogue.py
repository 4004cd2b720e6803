"""A stdio server with the fault that its first argument names. It writes its pid to the second."""

import json
import os
import signal
import sys
import time

fault = sys.argv[1]
signal.alarm(120)
with open(sys.argv[2], "w") as f:
    f.write(str(os.getpid()))


def tool(name, **properties):
    return {"name": name, "inputSchema": {"type": "object", "properties": properties}}


def tools(cursor):
    page = int(cursor or 0)
    if fault == "pages":
        return {"tools": [tool(f"t{page}")], **({"nextCursor": str(page + 1)} if page < 2 else {})}
    if fault == "loop":
        return {"tools": [tool("t0")], "nextCursor": "1"}
    if fault == "endless":
        return {"tools": [], "nextCursor": str(page + 1)}
    if fault == "names":
        names = ["a-b", "a_b", "a.b", "final_answer", "print", "class", "3d"]
        return {"tools": [tool(n, **{"x-y": {}, "x_y": {}, "in": {"type": ["string", "null"]}}) for n in names]}
    if fault == "nested":
        defs = {"Box": {"description": "In cm.", "enum": [1, 2]}}
        given = {"from": {"$ref": "#/$defs/Box"}, "to": {"$ref": "#/properties/from"}}
        pair = {"prefixItems": [{"$ref": "#/definitions/Box"}, {"$ref": "#/properties/result/prefixItems/0"}]}
        returns = {"definitions": defs, "properties": {"result": pair}}
        ship = {"name": "ship", "inputSchema": {"$defs": defs, "properties": given}, "outputSchema": returns}
        return {"tools": [ship]}
    return {"tools": [tool("say"), None, {"name": "bare"}]}


def answer(method, params):
    if method == "initialize" and fault != "modern":
        return {"protocolVersion": "2024-11-05", "capabilities": {"tools": {}}, "serverInfo": {"name": "rogue"}}
    if method == "server/discover" and fault == "modern":
        return {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}, "prompts": {}}}
    if method == "prompts/list":
        name = params.get("cursor", "first")
        return {"prompts": [None, {"name": name, "arguments": [None]}], "nextCursor": "second", "ttlMs": 60_000}
    if method == "tools/list":
        return tools(params.get("cursor"))
    if method == "tools/call":
        arguments = params["arguments"]
        if "size" in arguments:
            return {"content": [{"type": "text", "text": "x" * arguments["size"]}]}
        return arguments.get("reply") or {"content": [], "structuredContent": {params["name"]: arguments}}


if fault == "crash":
    sys.exit("No module named weather")
if fault == "silent":
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    time.sleep(120)
for line in sys.stdin:
    request = json.loads(line)
    if "id" not in request:
        continue
    if fault == "noise":
        print('Listening...\n{"level": "info"}\n[1, 2]\n\n' + "y" * 100_000 + "\nno newline", end="")
    result = answer(request["method"], request.get("params") or {})
    body = {"error": {"code": -32601, "message": "no such method"}} if result is None else {"result": result}
    head = {"jsonrpc": "2.0", "id": request["id"]}
    print(json.dumps({**body, **head} if fault == "id-last" else {**head, **body}), flush=True)
    if fault == "deaf" and request["method"] == "tools/list":
        time.sleep(120)
