"""ONNX Runtime as the reference, and the measure of agreement with it."""

from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Tokenizer


def reference_session(
    source: Path, threads: int = 2, optimize: bool = True
) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    if not optimize:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(str(source), options, providers=["CPUExecutionProvider"])


def relative_error(actual: list[np.ndarray], expected: list[np.ndarray]) -> float:
    """The largest difference in any output, as a share of that output's largest magnitude."""
    errors = [0.0]
    for got, wanted in zip(actual, expected, strict=True):
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
        wide = wanted.astype(np.float64)
        errors.append(np.abs(got - wide).max(initial=0) / np.abs(wide).max(initial=1e-30))
    return float(np.max(errors))


def cosines(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Of each pair of rows."""
    a, b = a.astype(np.float64), b.astype(np.float64)
    return (a * b).sum(1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)


class ReferenceEmbedder:
    """The usual glue: `tokenizers`, batches sorted by length and padded, and a masked mean."""

    def __init__(self, folder: Path, model_file: str, threads: int = 2) -> None:
        self._session = reference_session(folder / model_file, threads)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()

    def embed(self, texts: list[str], batch_size: int) -> np.ndarray:
        rows = [each.ids for each in self._tokenizer.encode_batch_fast(texts)]
        order = np.argsort([len(row) for row in rows])
        sums = []
        for start in range(0, len(rows), batch_size):
            batch = [rows[i] for i in order[start : start + batch_size]]
            ids = np.array([row + [0] * (len(batch[-1]) - len(row)) for row in batch])
            mask = (ids != 0).astype(np.int64)
            feeds = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
            tokens = self._session.run(None, feeds)[0]
            sums.append(np.einsum("btd,bt->bd", tokens, mask.astype(np.float32)))
        vectors = np.concatenate(sums)[np.argsort(order)]
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
