"""Compare texts by meaning with a local ONNX model. This needs the `semantic` extra."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import numpy

from gitmem.errors import GitmemError
from gitmem.git.repo import Repo
from gitmem.index.vectors import Vectors
from gitmem.text import clip

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_FILES = ("tokenizer.json", "onnx/model.onnx")
_MAX_TOKENS = 256
_BATCH = 32
_MOST_UNKNOWN = 0.2  # A model that cannot read a script finds all texts in it alike.


def similarities(repo: Repo, query: str, texts: Sequence[str]) -> list[float]:
    """The cosine between the query and each text. Each text is embedded once per model."""
    model = _load(repo.config.get("gitmem.embeddingmodel", DEFAULT_MODEL))
    asked, kept = model.embed([query])[0], Vectors(repo)
    keys = [hashlib.sha256(f"{model.identity}\0{text}".encode()).digest()[:16] for text in texts]
    known = {key: vector for key, vector in kept.read().items() if len(vector) == asked.nbytes}
    new = {key: text for key, text in zip(keys, texts, strict=True) if key not in known}
    # Texts of like length share a batch, so that little of it is padding.
    ordered = sorted(new, key=lambda key: len(new[key]))
    for batch in (ordered[at : at + _BATCH] for at in range(0, len(ordered), _BATCH)):
        made = (vector.tobytes() for vector in model.embed([new[key] for key in batch]))
        known |= (rows := dict(zip(batch, made, strict=True)))
        kept.save(rows)
    vectors = numpy.stack([numpy.frombuffer(known[key], numpy.float32) for key in keys])
    return list(map(float, vectors @ asked))


class _Model:
    def __init__(self, vocabulary: str, weights: str) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        onnxruntime.disable_telemetry_events()
        self.identity = f"{os.path.realpath(weights)} {os.path.getsize(weights)}"
        tokenizer = Tokenizer.from_file(vocabulary)
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=_MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        # Between its start and end marks, a vocabulary that has this token gives just its id.
        marked = self._tokenizer.encode("[UNK]").ids
        self._unknown = marked[1] if len(marked) == 3 else -1
        self._session = onnxruntime.InferenceSession(weights, providers=["CPUExecutionProvider"])

    def embed(self, texts: list[str]) -> Any:
        """Mean-pooled unit vectors; zeros for a text that the model cannot read."""
        rows = [self._tokenizer.encode(text[: 10 * _MAX_TOKENS]).ids for text in texts]
        ids = numpy.zeros((len(rows), max(map(len, rows))), numpy.int64)
        mask = numpy.zeros_like(ids)
        for number, row in enumerate(rows):
            ids[number, : len(row)], mask[number, : len(row)] = row, 1
        given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": numpy.zeros_like(ids)}
        states = self._session.run(
            None, {port.name: given[port.name] for port in self._session.get_inputs()}
        )[0]
        pooled = (states * mask[:, :, None]).sum(axis=1)
        pooled /= numpy.linalg.norm(pooled, axis=1, keepdims=True)
        unknown = ids == self._unknown
        pooled[unknown.sum(axis=1) > _MOST_UNKNOWN * mask.sum(axis=1)] = 0
        return pooled.astype(numpy.float32)


@cache
def _load(name: str) -> _Model:
    try:
        return _Model(*(_file(name, file) for file in _FILES))
    except Exception as error:  # The hub, the tokenizer and the runtime share no error type.
        hint = "gitmem.embeddingModel names a model on the Hugging Face hub, or a folder."
        raise GitmemError(f"cannot load the model {name}: {clip(str(error), 120)}", hint) from None


def _file(model: str, name: str) -> str:
    # Only an absolute path is a folder: a clone could hold one that is named like the default.
    if os.path.isabs(folder := os.path.expanduser(model)):
        nested = os.path.join(folder, name)
        return nested if os.path.exists(nested) else os.path.join(folder, os.path.basename(name))
    from huggingface_hub import hf_hub_download

    with suppress(OSError):
        return str(hf_hub_download(model, name, local_files_only=True))
    return str(hf_hub_download(model, name))
