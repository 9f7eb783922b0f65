"""Where the search model and the Qdrant server are looked for."""

import hashlib

import pytest
from aiohttp import web

from assistant.settings import Settings
from memory.search.download import PINNED, download
from memory.search.server import ServerVectors
from tests.standins.server import Server


class Hub(Server):
    """A mirror of the model hub, whose main branch moves on after each download."""

    def __init__(self):
        super().__init__()
        self.asked = []

    async def handle(self, request):
        revision, _, name = request.path.partition("/resolve/")[2].partition("/")
        if not name:
            return web.json_response({}, status=404)
        commit = f"{len(self.asked):040}" if revision == "main" else revision
        if request.method == "GET":
            self.asked.append(commit)
        headers = {"X-Repo-Commit": commit, "ETag": hashlib.sha256(name.encode()).hexdigest()}
        return web.Response(body=name.encode(), headers=headers)


@pytest.mark.parametrize("model", [Settings.embedding_model, "another/model"])
def test_a_model_comes_from_the_mirror_at_one_commit(model, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    with Hub() as hub:
        folder = download(model, ["config.json", "tokenizer.json"], lambda _: None, hub.url)
    assert hub.asked == [PINNED[model] if model == Settings.embedding_model else "0" * 40] * 2
    assert (folder / "tokenizer.json").read_text() == "tokenizer.json"


@pytest.mark.parametrize(
    ("url", "port"),
    [("https://qdrant.test", 443), ("https://qdrant.test:6333", 6333), ("http://qdrant.test", 6333)],
)
def test_qdrants_port(url, port):
    client = ServerVectors.at(url, "", "prefix", "name")._client  # it connects only when it is used
    assert client._client.rest_uri.endswith(f"qdrant.test:{port}")
    client.close()
