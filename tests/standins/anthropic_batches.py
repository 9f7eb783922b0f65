"""Anthropic's Message Batches, beside its Messages API."""

import re

from aiohttp import web

from .anthropic_api import Anthropic
from .model import Fail, dumps, new_id
from .server import read_json, require, require_fields


class AnthropicWithBatches(Anthropic):
    def __init__(self):
        super().__init__()
        self.batches = {}  # those that have not been deleted, with their requests
        self.batched = []  # the calls that were served in a batch, and so billed at half price
        self.working = True  # if not, no batch ends unless it is cancelled

    async def handle(self, request):
        if not (route := re.fullmatch(r"/v1/messages/batches(?:/(\w+)(?:/(\w+))?)?", request.path)):
            return await super().handle(request)
        if not self.authorised(request.headers):
            return self.error(401, "Invalid API key")
        name, action = route.groups()
        if not name:
            return self._create(await read_json(request), request.headers)
        if not (batch := self.batches.get(name)):
            return self.error(404, "No such batch")
        match request.method, action:
            case "GET", None:
                await self._work(batch)
            case "POST", "cancel":
                batch["status"] = "canceling"
            case "GET", "results":
                require(batch["status"] == "ended", "The batch has not ended")
                return web.Response(text="".join(f"{dumps(line)}\n" for line in batch["results"]))
            case _:
                require((request.method, action) == ("DELETE", None), "Not found", 404)
                require(batch["status"] == "ended", "A batch can be deleted only once it has ended")
                del self.batches[name]
                return web.json_response({"id": name, "type": "message_batch_deleted"})
        return self._shown(name)

    def _create(self, body, headers):
        require_fields(body, "body", "requests")
        for each in body["requests"]:
            require_fields(each, "requests", "custom_id params")
            require(not each["params"].get("stream"), "stream: not supported in a batch")
        calls = {each["custom_id"]: self.read(each["params"], headers) for each in body["requests"]}
        self.batches[name := new_id("msgbatch_")] = {"status": "in_progress", "calls": calls}
        return self._shown(name)

    async def _work(self, batch):
        if batch["status"] == "canceling" or (batch["status"] == "in_progress" and self.working):
            batch["results"] = [
                {"custom_id": name, "result": await self._result(batch, call)}
                for name, call in batch["calls"].items()
            ]
            batch["status"] = "ended"

    async def _result(self, batch, call):
        if batch["status"] == "canceling":
            return {"type": "canceled"}
        if isinstance(reply := await self._ask_script(call), Fail):
            return {"type": "errored", "error": self.error_body(reply)}
        self.batched.append(call)
        return {"type": "succeeded", "message": self.whole(call, reply)}

    def _shown(self, name):
        status = self.batches[name]["status"]
        url = f"{self.url}/v1/messages/batches/{name}/results" if status == "ended" else None
        return web.json_response(
            {"id": name, "type": "message_batch", "processing_status": status, "results_url": url}
        )
