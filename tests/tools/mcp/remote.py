"""Another program's MCP server, on the 2025 protocol with sessions. Run as a script, it speaks stdio."""

import json
import os
import sys
import time


def tool(name, description="", read_only=True, **properties):
    schema = {"type": "object", "properties": {n: {"type": t} for n, t in properties.items()}}
    hints = {} if read_only is None else {"annotations": {"readOnlyHint": read_only}}
    return {
        "name": name,
        "description": description,
        "inputSchema": schema | {"required": list(properties)},
        **hints,
    }


def text(words, **more):
    return {"content": [{"type": "text", "text": words}], **more}


def answer(message, tools, call):
    """The reply to a request. Tools are listed fifty to a page."""
    method, params = message["method"], message.get("params", {})
    if method == "initialize":
        info = {"name": "remote", "version": "1"}
        result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info}
        result["instructions"] = "SERVER INSTRUCTIONS"
    elif method == "tools/list":
        start = int(params.get("cursor", 0))
        result = {"tools": tools[start : start + 50]}
        if start + 50 < len(tools):
            result["nextCursor"] = str(start + 50)
    elif method == "tools/call":
        result = call(params["name"], params.get("arguments", {}))
    else:
        return {"jsonrpc": "2.0", "id": message["id"], "error": {"code": -32601, "message": "Not found"}}
    return {"jsonrpc": "2.0", "id": message["id"], "result": result}


def _call(name, arguments):
    if name == "crash":
        sys.exit(f"Error: {os.environ.get('API_TOKEN')} has expired")
    if name == "hang":
        time.sleep(60)
    return text(json.dumps({"pid": os.getpid(), "cwd": os.getcwd(), "env": dict(os.environ)}))  # noqa: PTH109


if __name__ == "__main__":
    print("Starting up, on the wrong stream", flush=True)
    for line in sys.stdin:
        if "id" in (request := json.loads(line)):
            print(
                json.dumps(answer(request, [tool("state"), tool("crash"), tool("hang")], _call)), flush=True
            )
