"""ONNX Runtime as the reference, and the measure of agreement with it."""

from pathlib import Path

import numpy as np
import onnxruntime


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
