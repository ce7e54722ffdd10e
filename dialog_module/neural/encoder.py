"""A frozen sentence encoder, run by onnxruntime. Each text runs alone, so its vectors never depend on a batch."""

import hashlib
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

import numpy as np
from msgspec import Struct

from dialog_module.arrays import Floats
from dialog_module.errors import InputError
from dialog_module.neural.ops import NUMPY

GRAPHS = "onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx"
TOKENIZER = "tokenizer.json"
MAX_TOKENS, MAX_THREADS = 128, 4
CACHED = 256  # the extractor and the tagger ask for the same wave's texts


class EncoderSource(Struct, frozen=True):
    """A folder or a model hub's name, the ONNX file in it, and the SHA-256 of that file followed by the tokenizer."""

    name: str
    graph: str
    sha256: str


class Encoder:
    """Given a name it may download. Given a `source`, as a stored model has, it reads only what is on this machine."""

    def __init__(self, source: str | EncoderSource) -> None:
        name, graphs = (source, GRAPHS) if isinstance(source, str) else (source.name, [source.graph])
        try:
            import onnxruntime
            from tokenizers import Tokenizer

            find = _finder(name, download=isinstance(source, str))
        except ImportError:
            raise InputError(f'the encoder {name} needs the extra: pip install ".[encoder]"') from None
        graph = next((graph for graph in graphs if find(graph)), "")
        if not (graph_path := graph and find(graph)) or not (tokenizer_path := find(TOKENIZER)):
            fetch = f"fetch it with: hf download {name} {graphs[0]} {TOKENIZER}"
            remedy = f"restore the folder, with {graphs[0]} and {TOKENIZER}" if Path(name).is_absolute() else fetch
            lacking = f"no folder or hub model of this name has {TOKENIZER} and one of {', '.join(graphs)}"
            raise InputError(f"the encoder {name} is missing: {lacking if isinstance(source, str) else remedy}")
        weights, tokenizer = graph_path.read_bytes(), tokenizer_path.read_bytes()
        name = str(Path(name).resolve()) if Path(name).is_dir() else name
        self.source = EncoderSource(name, graph, hashlib.sha256(weights + tokenizer).hexdigest())
        if not isinstance(source, str) and source.sha256 != self.source.sha256:
            raise InputError(f"the encoder {name} has other bytes than in training; restore them, or train again")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        try:
            self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
            self._tokenizer = Tokenizer.from_str(tokenizer.decode())
            self._tokenizer.no_padding()
            self._tokenizer.enable_truncation(MAX_TOKENS)
            self._inputs = [entry.name for entry in self._session.get_inputs()]
            self._run = lru_cache(CACHED)(self._encode)
            _, self.width = self._run("a")[0].shape
        except Exception as error:  # neither library has an error type of its own
            raise InputError(f"{name}: not an encoder that gives a vector for each token: {error}") from None

    def sentences(self, texts: Sequence[str]) -> Floats:
        """For each text the mean of its tokens' vectors, of unit length. Several are run on a core each."""
        with ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_THREADS)) as pool:
            means = np.array(list((pool.map if len(texts) > 1 else map)(self._mean, texts)))
        return NUMPY.quantise(means / np.linalg.norm(means, axis=1, keepdims=True))

    def words(self, text: str, spans: Sequence[tuple[int, int]]) -> Floats:
        """For each span, the vector of its first token, of unit length. Spans past the last token get zeros."""
        vectors, ends = self._run(text)
        firsts = np.searchsorted(ends, [start for start, _ in spans], "right")
        chosen = vectors.take(firsts, 0, mode="clip")
        return NUMPY.quantise(chosen / np.linalg.norm(chosen, axis=1, keepdims=True)) * (firsts < len(ends))[:, None]

    def _mean(self, text: str) -> Floats:
        mean: Floats = self._run(text)[0].mean(0)
        return mean

    def _encode(self, text: str) -> tuple[Floats, Floats]:
        tokens = self._tokenizer.encode(text)
        given = {"input_ids": tokens.ids, "attention_mask": tokens.attention_mask, "token_type_ids": tokens.type_ids}
        vectors = self._session.run(None, {name: np.array([given[name]]) for name in self._inputs})[0][0]
        return vectors, np.maximum.accumulate([end for _, end in tokens.offsets])


def _finder(name: str, download: bool) -> Callable[[str], Path | None]:
    from huggingface_hub import errors, hf_hub_download

    def find(file: str) -> Path | None:
        if Path(name).is_dir():
            return Path(name, file) if Path(name, file).is_file() else None
        try:
            return Path(hf_hub_download(name, file, local_files_only=not download))
        except (OSError, errors.HFValidationError, errors.EntryNotFoundError):
            return None

    return find
