"""Embedding titles on one thread, from the texts to the vectors, and the time to the first."""

import os
import subprocess
from functools import partial
from pathlib import Path

import numpy as np

from tests.models import libingot, texts, zoo
from tests.models.reference import ReferenceEmbedder, cosines, reference_session
from tools.bench.timing import Work, compare, milliseconds

EXPORTS = "Xenova/all-MiniLM-L6-v2"
MODEL_FILES = {"float": "onnx/model.onnx", "int8": "onnx/model_quantized.onnx"}
BATCH_SIZES = (1, 4, 8, 16, 32, 64, 128)


def print_rates(name: str, peer: str, ours: Work, theirs: Work) -> None:
    vectors = np.asarray(ours())
    agreement = cosines(vectors, np.asarray(theirs())).min()
    # In int8 the peer rounds by the range of a whole batch, and so has noise of its own.
    if not agreement > (0.95 if "int8" in name else 0.9999):
        raise SystemExit(f"{name}: a cosine of only {agreement} with {peer}")
    times = compare(ours, theirs)
    rates = [1e3 * len(vectors) / time for time in (times.first_ms, times.second_ms)]
    print(
        f"| {name} | {peer} | {rates[0]:,.0f} | {rates[1]:,.0f} | {1 / times.ratio:.2f} "
        f"| {1 / times.ratios[-1]:.2f} to {1 / times.ratios[0]:.2f} |",
        flush=True,
    )


def report_static(folder: Path) -> None:
    from model2vec import StaticModel

    titles = texts.titles(10_000)
    session = libingot.Session(libingot.convert(zoo.static_embedder(), folder / "static.ingot"))
    peer = StaticModel.from_pretrained(zoo.static_embedder())
    theirs = partial(peer.encode, titles, use_multiprocessing=False)
    print_rates("static", "model2vec", partial(session.embed, libingot.Texts(titles)), theirs)


def report_network(name: str, converted: Path) -> None:
    titles = texts.titles(500)
    peer = ReferenceEmbedder(zoo.downloaded(EXPORTS), MODEL_FILES[name], 1)
    best = min(BATCH_SIZES, key=lambda size: milliseconds(partial(peer.embed, titles, size)))
    ours = partial(libingot.Session(converted).embed, libingot.Texts(titles))
    theirs = partial(peer.embed, titles, best)
    print_rates(f"MiniLM {name}", f"ONNX Runtime, batch {best}", ours, theirs)


def report_start(name: str, converted: Path) -> None:
    source = zoo.downloaded(EXPORTS) / MODEL_FILES[name]
    title = "How to keep a sourdough starter alive while you travel"
    length = len(libingot.Session(converted).tokenize(title))
    feeds = zoo.token_feeds(1, length)

    def ours() -> None:
        words: list[str | Path] = [libingot.PROGRAM, "embed", converted]
        subprocess.run(words, input=title.encode(), stdout=subprocess.DEVNULL, check=True)

    def theirs() -> object:
        session = reference_session(source, 1)
        return session, session.run(None, feeds)

    times = compare(ours, theirs)
    print(
        f"MiniLM {name}, a whole process for one vector: {times.first_ms:.1f} ms; ONNX Runtime's "
        f"session and first run {times.second_ms:.0f} ms ({times.ratio:.2f})"
    )


def report(folder: Path) -> None:
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    converted = {
        name: libingot.convert(
            zoo.downloaded(EXPORTS), folder / f"{name}.ingot", "--model-file", model_file
        )
        for name, model_file in MODEL_FILES.items()
    }
    print("| Model | Peer | Ingot, texts/s | Peer, texts/s | Speed-up | Spread |")
    print("|---|---|---|---|---|---|")
    report_static(folder)
    for name, path in converted.items():
        report_network(name, path)
    print()
    for name, path in converted.items():
        report_start(name, path)
