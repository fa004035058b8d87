"""A sentence model in ONNX. Its libraries are an optional extra, so only a worker that has one imports this."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime
import regex
from cachetools import LRUCache, cached
from huggingface_hub import snapshot_download
from tokenizers import Tokenizer, Truncation

from domain.core.text.hashtags import hashtag
from domain.explore.arrays import Floats

_FILES = "onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx"
_MAX_TOKENS = 128
_WORD = regex.compile(r"(?<![@#/.\w])\p{L}{4,24}(?![\w/])")
_MAX_WORDS = 24
_MAX_CACHED_WORDS = 20_000
_MIN_KEYWORD_COSINE = 0.4  # a word whose cosine with its caption is lower does not name its topic


def _files(name: str) -> tuple[Path, Path]:
    """The network and its tokenizer, from a folder or else from the Hugging Face hub or its cache."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    for file in _FILES:
        folder = Path(name).expanduser()
        if not folder.is_dir():
            folder = Path(snapshot_download(name, allow_patterns=[file, "tokenizer.json"]))
        if (folder / file).exists():
            return folder / file, folder / "tokenizer.json"
    raise FileNotFoundError(f"it has none of {', '.join(_FILES)}")


class TextModel:
    def __init__(self, name: str) -> None:
        network, tokenizer = _files(name)
        self._tokenizer = Tokenizer.from_file(str(tokenizer)).compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])
        self._word_vector = cached(LRUCache(_MAX_CACHED_WORDS))(self._vector)

    def read(self, captions: Sequence[str]) -> list[tuple[Floats, str | None]]:
        """For each, its vector, and the word of it that is nearest to the whole."""
        vectors = [self._vector(caption) for caption in captions]
        return [(vector, self._keyword(caption, vector)) for caption, vector in zip(captions, vectors, strict=True)]

    def _vector(self, text: str) -> Floats:
        ids = np.array([self._tokenizer.encode(text, padding=None, truncation=Truncation(_MAX_TOKENS)).ids], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(None, {each.name: given[each.name] for each in self._session.get_inputs()})[0][0]
        mean = output.mean(axis=0) if output.ndim == 2 else output
        vector: Floats = mean / np.linalg.norm(mean)
        return vector

    def _keyword(self, caption: str, vector: Floats) -> str | None:
        words = list(dict.fromkeys(tag.spelling for tag in map(hashtag, _WORD.findall(caption)) if tag))[:_MAX_WORDS]
        similarity, word = max(((float(self._word_vector(word) @ vector), word) for word in words), default=(0, ""))
        return word if similarity >= _MIN_KEYWORD_COSINE else None
