import json
import os
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from aiohttp import web
from safetensors.numpy import save_file

from knowledge.encoders.bert import LocalEmbedder
from knowledge.encoders.choice import ENGLISH, ENGLISH_RERANKER, MULTILINGUAL
from knowledge.encoders.preparation import prepare
from knowledge.encoders.remote import RemoteEmbedder
from knowledge.encoders.tokenizer import load_tokenizer
from knowledge.errors import KnowledgeError
from knowledge.fetch_models import fetch_models
from tests.fakes.loopback import LoopbackServer
from tests.knowledge.library import MODELS, PAGES


class Embeddings(LoopbackServer):
    """An OpenAI-compatible endpoint that counts words. It replies in reverse order."""

    service, path = "openai", "/v1"
    status = 200
    most_texts = 2048

    def add_routes(self, app):
        app.router.add_post("/v1/embeddings", self.embed)

    async def embed(self, request):
        self.key = request.headers["Authorization"]
        texts = (await request.json())["input"]
        if len(texts) > self.most_texts:
            return web.json_response({"message": "Too many tokens in batch."}, status=400)
        rows = [{"index": n, "embedding": self.vector(text)} for n, text in enumerate(texts)]
        del rows[0]["index"]  # As Gemini does.
        return web.json_response({"data": rows[::-1]}, status=self.status)

    def vector(self, text):
        words = [zlib.crc32(word.encode()) % 64 for word in text.lower().split()]
        return np.bincount(words, minlength=64).astype(float).tolist()


def tiny_model(folder):
    """A BERT with no layers, which still has every other part."""
    folder.mkdir()
    config = {"model_type": "bert", "hidden_act": "gelu", "hidden_size": 8, "layer_norm_eps": 1e-9}
    config |= {"num_hidden_layers": 0, "max_position_embeddings": 64}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "tokenizer.json").write_bytes(
        (prepare(ENGLISH, MODELS) / "tokenizer.json").read_bytes()
    )
    shapes = {"word": 30522, "position": 64, "token_type": 2}
    random = np.random.default_rng(0)
    weights = {f"{n}_embeddings.weight": random.normal(size=(s, 8)) for n, s in shapes.items()}
    weights |= {"LayerNorm.weight": np.ones(8), "LayerNorm.bias": np.zeros(8)}
    save_file({f"embeddings.{n}": w for n, w in weights.items()}, folder / "model.safetensors")
    return str(folder)


def test_embeds_as_sentence_transformers_does_whatever_the_batch(embedded):
    texts = ["How do I get a refund?", "Refunds are paid within 14 days.", "The moon is far away."]
    base = embedded.open()
    vectors = base.embed(texts)
    assert vectors @ vectors[0] == pytest.approx([1.0, 0.578, 0.004], abs=0.02)
    assert np.array_equal(base.embed(texts[1:2])[0], vectors[1])


@pytest.mark.slow
def test_the_lean_multilingual_tokenizer_gives_the_models_own_tokens():
    file = prepare(MULTILINGUAL, MODELS) / "tokenizer.json"
    lean, own = (load_tokenizer(file, 16, pairs=pairs) for pairs in (False, True))
    texts = ["", "怎么申请退款？", "Kündigen:\n\tﬁle  Ｆ", "Как вернуть 🧿\0", "a long one " * 20]
    assert [lean([text]) for text in texts] == [own([text]) for text in texts]


def test_prepared_models_need_no_hub(embedded, monkeypatch):
    embedded.write(PAGES)
    assert fetch_models(embedded.config) == [ENGLISH, ENGLISH_RERANKER]
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    assert embedded.synced({}).search("Can I get a refund?").confident
    assert fetch_models(replace(embedded.config, reranker="off")) == [ENGLISH]


def test_a_hub_without_the_model_is_a_clear_error(tmp_path):
    code = "import sys, pathlib, knowledge.encoders.preparation as p; "
    code += "p.prepare('acme/model', pathlib.Path(sys.argv[1]))"
    with Embeddings() as no_hub:
        environment = os.environ | {"HF_ENDPOINT": no_hub.url, "HF_HOME": str(tmp_path)}
        run = subprocess.run(
            [sys.executable, "-c", code, tmp_path], env=environment, capture_output=True, text=True
        )
    assert "KnowledgeError: Can't download the model acme/model" in run.stderr


def test_a_folder_is_prepared_once_by_two_at_a_time(tmp_path):
    name = tiny_model(tmp_path / "tiny")
    with ThreadPoolExecutor() as pool:
        (folder,) = set(pool.map(prepare, [name] * 2, [tmp_path / "models"] * 2))
    assert LocalEmbedder(name, folder).questions(["long " * 500]).shape == (1, 8)
    (folder / "graph.onnx").write_bytes(b"damaged")
    with pytest.raises(KnowledgeError, match="Delete that folder"):
        LocalEmbedder(name, folder)


def test_refuses_models_of_the_wrong_kind(embedded, tmp_path):
    with pytest.raises(KnowledgeError, match="only BERT models"):
        prepare(str(embedded.docs), tmp_path / "models")
    with pytest.raises(KnowledgeError, match="is a reranker"):
        embedded.synced(PAGES, embedder=ENGLISH_RERANKER)


def test_a_batch_that_the_endpoint_finds_too_large_is_split():
    texts = [f"word{number}" for number in range(7)]
    with Embeddings() as endpoint:
        embedder = RemoteEmbedder(f"{endpoint.url}/v1", "", "words")
        endpoint.most_texts = 2
        assert embedder.passages(texts).tolist() == [endpoint.vector(text) for text in texts]
        endpoint.most_texts = 0
        with pytest.raises(KnowledgeError, match="HTTP 400"):
            embedder.passages(texts)


def test_another_embedder_is_swapped_in_only_when_its_index_is_whole(library):
    library.synced(PAGES)
    library.close()
    with Embeddings() as endpoint:
        base = library.open(
            embedder="words", embeddings_url=f"{endpoint.url}/v1", embeddings_api_key="sesame"
        )
        endpoint.status = 401
        with pytest.raises(KnowledgeError, match="HTTP 401"):
            base.sync()
        assert base.search("Can I get a refund?").confident
        endpoint.status = 200
        assert (base.sync().embedded, base.sync().embedded) == (4, 0)
        assert base.search("parcels leave our warehouse").pages[0] == "shipping.md"
        assert np.flatnonzero(base.embed(["a", "b"])[0]) == np.flatnonzero(endpoint.vector("a"))
        assert endpoint.key == "Bearer sesame"
    library.close()
    assert library.open().sync().embedded == 4
