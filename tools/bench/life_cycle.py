"""What a model costs apart from its runs: opening, private memory, a reset, and growth."""

import multiprocessing
import re
import resource
import statistics
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
import onnx
from onnx import helper

from tests.models import libingot, zoo
from tests.models.reference import reference_session
from tools.bench.timing import compare

STACK_BYTES = 128 * 1024


def measured_by(program: str, model: Path) -> list[float]:
    output = subprocess.check_output([libingot.BUILD / "bench" / program, model], text=True)
    return [float(line) for line in output.split()]


def private_kilobytes(process: str = "self") -> int:
    found = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
    return int(found[1]) if found else 0  # a process that has ended has none


def reference_kilobytes(source: Path) -> int:
    before = private_kilobytes()
    session = reference_session(source, 1)
    session.run(None, zoo.token_feeds(1, 128))
    return private_kilobytes() - before


def report_opening(folder: Path) -> None:
    source = zoo.minilm()
    converted = libingot.convert(source, folder / "model.ingot")
    times = compare(partial(libingot.Session, converted), partial(reference_session, source, 1))
    print(
        f"MiniLM, opening and creating a session: {times.first_ms:.2f} ms; ONNX Runtime "
        f"{times.second_ms:.0f} ms ({times.ratio:.2%})"
    )
    with multiprocessing.get_context("spawn").Pool(1) as fresh_process:
        theirs = fresh_process.apply(reference_kilobytes, (source,))
    ours = measured_by("footprint", converted)[0]
    print(
        f"MiniLM, private memory after 128 tokens: {ours / 1024:.1f} MB in all; ONNX Runtime adds "
        f"{theirs / 1024:.0f} MB ({ours / theirs:.1%})"
    )


def report_reset(folder: Path) -> None:
    converted = libingot.convert(zoo.exported("resnet50"), folder / "model.ingot")
    run_ms, *resets = measured_by("reset_latency", converted)
    print(
        f"ResNet-50, {len(resets)} resets during a run of {run_ms:.0f} ms: median "
        f"{statistics.median(resets):.1f} ms, worst {max(resets):.1f} ms "
        f"({max(resets) / run_ms:.1%})"
    )


def save_chain(length: int, path: Path) -> Path:
    nodes = [helper.make_node("Neg", [f"t{i}"], [f"t{i + 1}"]) for i in range(length)]
    first, last = (
        helper.make_tensor_value_info(f"t{i}", onnx.TensorProto.FLOAT, [4]) for i in (0, length)
    )
    onnx.save(helper.make_model(helper.make_graph(nodes, "chain", [first], [last])), path)
    return path


def run_on_small_stack(source: Path, data: Path) -> None:
    subprocess.run(
        [libingot.PROGRAM, "run", source, data],
        check=True,
        stdout=subprocess.DEVNULL,
        preexec_fn=partial(resource.setrlimit, resource.RLIMIT_STACK, (STACK_BYTES, STACK_BYTES)),
    )


def report_growth(folder: Path) -> None:
    data = folder / "x.npy"
    np.save(data, np.ones(4, np.float32))
    long, short = (save_chain(n, folder / f"{n}.onnx") for n in (100_000, 10_000))
    times = compare(
        partial(run_on_small_stack, long, data), partial(run_on_small_stack, short, data)
    )
    print(
        f"Converting and running a chain on a 128 KB stack: {times.first_ms:.0f} ms for 100,000 "
        f"nodes, {times.second_ms:.0f} ms for 10,000 ({times.ratio:.1f} times)"
    )


def report_conversion(folder: Path) -> None:
    source = zoo.exported("distilgpt2")
    peak = 0
    words: list[str | Path] = [libingot.PROGRAM, "convert", source, "-o", folder / "model.ingot"]
    with subprocess.Popen(words) as converter:
        while converter.poll() is None:
            peak = max(peak, private_kilobytes(str(converter.pid)))
    if converter.returncode:
        raise SystemExit("the conversion failed")
    size = source.stat().st_size / 1024
    print(
        f"Converting distilgpt2, of {size / 1024:.0f} MB: a peak of {peak / 1024:.0f} MB of "
        f"private memory ({peak / size:.2f} times)"
    )


def report(folder: Path) -> None:
    report_opening(folder)
    report_reset(folder)
    report_growth(folder)
    report_conversion(folder)
