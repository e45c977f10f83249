"""TFLite_Detection_PostProcess, against LiteRT."""

import numpy as np
import pytest
from flatbuffers import flexbuffers

from tests.models.tflite.builder import Model
from tests.models.tflite.cases import assert_same, normal
from tests.models.tflite.runners import Ingot, LiteRT

BOXES, CLASSES, MOST = 40, 3, 10
SETTINGS = {
    "max_detections": MOST,
    "max_classes_per_detection": 1,
    "detections_per_class": 4,
    "num_classes": CLASSES,
    "nms_iou_threshold": 0.3,
    "y_scale": 10.0,
    "x_scale": 8.0,
    "h_scale": 5.0,
    "w_scale": 4.0,
}


@pytest.mark.parametrize("regular", [False, True])
@pytest.mark.parametrize("least", [-1.0, 1.5])
def test_the_same_boxes_are_kept(regular, least):
    model = Model()
    anchors = model.constant(np.hstack([normal(BOXES, 2) / 2, np.abs(normal(BOXES, 2)) + 0.5]))
    feeds = [normal(1, BOXES, 4), normal(1, BOXES, CLASSES + 1)]
    outputs = [model.tensor(()) for _ in range(4)]
    settings = flexbuffers.Dumps(
        SETTINGS | {"use_regular_nms": regular, "nms_score_threshold": least}
    )
    inputs = [*(model.input(feed.shape) for feed in feeds), anchors]
    model.custom("TFLite_Detection_PostProcess", inputs, outputs, settings)
    model.output(*outputs)

    *ours, our_count = Ingot(model.pack())(*feeds)
    *theirs, their_count = LiteRT(model.pack())(*feeds)
    count = int(their_count[0])
    assert_same([our_count], [their_count])
    # LiteRT's fast way leaves the rows after the count unset.
    assert_same([y[:, :count] for y in ours], [y[:, :count] for y in theirs])
    assert all(y.shape[1] == MOST and not y[:, count:].any() for y in ours)
