"""Branches, loops, sequences, optional values, state and custom operators."""

import numpy as np
import onnx.parser

from tests.released.generate.fixture import Fixture, fixture
from tests.released.generate.onnx_graph import Graph, Source, saved


def parsed(graph: str) -> onnx.ModelProto:
    return onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["": 18]> {graph}')


@fixture
def branches(f: Fixture) -> None:
    model = parsed("""
        branches (float[N] x, int64 turns) => (float[N] y, float[T,N] steps) {
            y, steps = Loop (turns, "", x) <body = turn (int64 i, bool go, float[N] before)
                                                     => (bool on, float[N] after, float[N] step) {
                two = Constant <value = int64 {2}> ()
                three = Constant <value = int64 {3}> ()
                is_early = Less (i, two)
                after = If (is_early) <
                    then_branch = early () => (float[N] sum) { sum = Add (before, x) },
                    else_branch = late () => (float[N] product) { product = Mul (before, x) }>
                on = Less (i, three)
                step = Neg (after)
            }>
        }""")
    source = Source(f, model)
    for size, turns in (3, 1), (5, 9), (2, 3):
        source.add_run({"x": f.floats(size), "turns": np.array(turns)})


@fixture
def sequences(f: Fixture) -> None:
    model = parsed("""
        sequences (seq(float[?]) items, float[N] x, int64 place, optional(float[2]) maybe)
                => (seq(float[?]) longer, seq(float[?]) shorter, float[?] picked, float[?] joined,
                    int64 count, bool has, optional(float[2]) same) {
            longer = SequenceInsert (items, x, place)
            shorter = SequenceErase (items, place)
            picked = SequenceAt (items, place)
            joined = ConcatFromSequence <axis = 0> (longer)
            count = SequenceLength (longer)
            has = OptionalHasElement (maybe)
            same = Identity (maybe)
        }""")
    source = Source(f, model)
    items = [f.floats(size) for size in (2, 5, 1)]
    source.add_run({"items": items, "x": f.floats(3), "place": np.array(1), "maybe": None})
    feeds = {"items": items[:1], "x": f.floats(4), "place": np.array(0), "maybe": f.floats(2)}
    source.add_run(feeds)


@fixture
def running_sum(f: Fixture) -> None:
    model = parsed("""
        running_sum (float[2] x, float[2] before) => (float[2] doubled, float[2] after) {
            after = Add (x, before)
            doubled = Add (after, after)
        }""")
    source = Source(f, model, "--state", "after=before")
    f.keep_source(source.path)
    state = np.zeros(2, np.float32)
    for _ in range(3):
        state = source.add_run({"x": f.floats(2)}, before=state)["after"]
    source.add_run({"x": f.floats(2), "before": f.floats(2)})


@fixture
def planned_loop(f: Fixture) -> None:
    """A stored plan that has no places."""
    g = Graph(f)
    weights = f.floats(1, 16, 3) / 2, f.floats(1, 16, 4) / 2, f.floats(1, 32)
    g.output("LSTM", g.floats(3, 1, 3), *weights, hidden_size=4, outputs=2)
    g.finish("--target", "rv32")


@fixture
def custom(f: Fixture) -> None:
    """v1/plugin.c has the operator."""
    model = onnx.parser.parse_model("""
        <ir_version: 9, opset_import: ["": 18, "released": 1]>
        custom (float[N] x) => (float[N] y, int64 runs) {
            negated = Neg (x)
            [flip] y, runs = released.Flip
                <factor = 1.5, offsets = [3, 4], mode = "mirror"> (negated)
        }""")
    f.convert(source := saved(f, model), "the operator's definition", "--allow-custom")
    f.keep_source(source)
    for runs, size in enumerate((3, 6), 1):
        x = f.floats(size)
        f.add_run({"x": x}, {"y": -x[::-1] * np.float32(1.5) + 7, "runs": np.array(runs)})
