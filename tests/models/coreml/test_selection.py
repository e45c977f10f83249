"""Sorting, searching and non-maximum suppression, in both forms."""

import numpy as np
import pytest
import torch

from tests.models.coreml.harness import ct, noise
from tests.models.coreml.single import check_layer, check_operation

X = noise(3, 5, 4)
BOXES = np.concatenate([noise(2, 12, 2, low=0), noise(2, 12, 2, low=0.4, high=0.9)], -1)
SCORES = noise(2, 12, 3, low=0)
OVERLAP = 0.25


@pytest.mark.parametrize("least", [False, True])
def test_top_k_gives_values_and_positions(least):
    expected = list(torch.tensor(X).topk(3, 1, largest=not least))
    check_layer("topk", [X], expected, k=3, axis=1, use_bottom_k=least)
    check_layer("topk", [X, [3]], expected, flexible=True, axis=-2, use_bottom_k=least)
    order = {"k": 3, "axis": 1, "ascending": least}
    check_operation("topk", {"x": X}, expected, ct.target.iOS15, **order)
    check_operation("topk", {"x": X}, expected[0], ct.target.iOS16, return_indices=False, **order)
    check_operation("topk", {"x": X}, expected, output_indices_dtype="uint16", **order)


@pytest.mark.parametrize("descending", [False, True])
def test_sorting_gives_positions(descending):
    expected = np.argsort(-X if descending else X, 1)
    check_layer("argsort", [X], expected, flexible=True, axis=1, descending=descending)
    order = {"axis": -2, "ascending": not descending}
    check_operation("argsort", {"x": X}, expected, **order)


@pytest.mark.parametrize("floor", [0.5, 2])
def test_nonzero_elements_have_a_row_each(floor):
    x = X * (np.abs(X) > floor)
    check_layer("where_nonzero", [x], np.argwhere(x))
    check_operation("non_zero", {"x": x}, np.argwhere(x))


def overlap(a, b):
    low = np.maximum(a[:2] - a[2:] / 2, b[:2] - b[2:] / 2)
    high = np.minimum(a[:2] + a[2:] / 2, b[:2] + b[2:] / 2)
    shared = np.maximum(high - low, 0).prod()
    return shared / (a[2:].prod() + b[2:].prod() - shared)


def survivors(boxes, scores, least, per_class):
    order, classes, kept = np.argsort(-scores.max(1)), scores.argmax(1), []
    for i in order:
        rivals = [j for j in kept if not per_class or classes[i] == classes[j]]
        if scores[i].max() >= least and all(overlap(boxes[i], boxes[j]) <= OVERLAP for j in rivals):
            kept.append(i)
    return kept or [order[0]]


def suppressed(least, most, per_class):
    boxes, scores = np.zeros((2, most, 4)), np.zeros((2, most, 3))
    indices, counts = np.full((2, most), -1), np.zeros(2)
    for n in range(2):
        kept = survivors(BOXES[n], SCORES[n], least, per_class)[:most]
        boxes[n, : len(kept)], scores[n, : len(kept)] = BOXES[n, kept], SCORES[n, kept]
        indices[n, : len(kept)], counts[n] = kept, len(kept)
    return [boxes, scores, indices, counts]


@pytest.mark.parametrize("per_class", [False, True])
@pytest.mark.parametrize(("least", "most"), [(0.0, 3), (0.7, 15), (2.0, 4)])
def test_suppression_pads_its_results_and_keeps_at_least_one_box(least, most, per_class):
    expected, mode = suppressed(least, most, per_class), {"per_class_suppression": per_class}
    limits = {"iou_threshold": OVERLAP, "score_threshold": least, "max_boxes": most}
    check_layer("nms", [BOXES, SCORES], expected, **limits, **mode)
    fed = [[limit] for limit in limits.values()]
    check_layer("nms", [BOXES, SCORES, *fed], expected, flexible=True, **mode)
    feeds = {"boxes": BOXES, "scores": SCORES}
    check_operation("non_maximum_suppression", feeds, expected, ct.target.iOS15, **limits, **mode)


@pytest.mark.parametrize("per_class", [False, True])
def test_since_ios_17_the_boxes_lie_along_the_last_axis(per_class):
    boxes, scores, indices, _ = suppressed(0, 9, per_class)
    feeds = {"boxes": BOXES.swapaxes(1, 2), "scores": SCORES.swapaxes(1, 2)}
    expected = [boxes.swapaxes(1, 2), scores.swapaxes(1, 2), indices]
    limits = {"iou_threshold": OVERLAP, "max_boxes": 9, "per_class_suppression": per_class}
    check_operation("non_maximum_suppression", feeds, expected, flexible=True, **limits)
