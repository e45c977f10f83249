"""Models whose results are plain to see, with their sources and with files to give them. They are
what v1/interface and v1/commands.txt work on."""

import json
import wave

import numpy as np
import onnx
from onnx import helper, numpy_helper
from PIL import Image
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from tests.released.generate.control import parsed
from tests.released.generate.fixture import Fixture, fixture
from tests.released.generate.onnx_graph import Source


@fixture
def colors(f: Fixture) -> None:
    """It tells which channel of a picture is the brightest."""
    model = parsed("""
        colors (float[N,3,4,4] pixels) => (float[N,3] scores)
               <float[3,3] weights = {2, 0, 0, 0, 2, 0, 0, 0, 2}> {
            [pool] pooled = GlobalAveragePool (pixels)
            [flatten] means = Flatten (pooled)
            [layer] logits = MatMul (means, weights)
            [softmax] scores = Softmax (logits)
        }""")
    helper.set_model_props(model, {"subject": "colors"})
    preprocessing = {
        "size": {"shortest_edge": 6, "longest_edge": 12}, "resample": 3,
        "do_center_crop": True, "crop_size": {"height": 4, "width": 4}, "rescale_factor": 1 / 256,
        "image_mean": [0.5, 0.25, 0.125], "image_std": [1, 2, 4],
    }  # fmt: skip
    labels = {"id2label": dict(enumerate(["red", "green", "blue"]))}
    (f.scratch / "preprocessor_config.json").write_text(json.dumps(preprocessing))
    (f.scratch / "config.json").write_text(json.dumps(labels))
    source = Source(f, model)
    f.keep_source(source.path)

    files = f.release / "files"
    pixels = f.floats(1, 3, 4, 4) + np.float32([0, 0, 1]).reshape(3, 1, 1)
    scores = source.add_run({"pixels": pixels})["scores"]
    logits = 2 * pixels.mean((2, 3))
    np.save(files / "blue.npy", pixels)
    np.savez(files / "right.npz", pixels=pixels, scores=scores)
    np.savez(files / "inner.npz", pixels=pixels, logits=logits, scores=scores)
    np.savez_compressed(files / "wrong.npz", pixels=pixels, scores=scores + np.float32(0.01))
    (files / "case").mkdir()
    for name, array in ("input_0.pb", pixels), ("output_0.pb", scores):
        (files / "case" / name).write_bytes(numpy_helper.from_array(array).SerializeToString())
    (files / "pictures").mkdir()
    for name in "red.png", "green.jpg", "blue.bmp":
        Image.new("RGB", (9, 7), name.split(".")[0]).save(files / "pictures" / name)
    (files / "labels.txt").write_text("rouge\nvert\nbleu\n")

    (files / "apart").mkdir()
    weights = model.graph.initializer[0]
    weights.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(weights), weights.name))
    apart = {"save_as_external_data": True, "location": "weights.bin", "size_threshold": 0}
    onnx.save(model, files / "apart" / "colors.onnx", **apart)


@fixture
def negative(f: Fixture) -> None:
    """From a picture to a picture."""
    model = parsed("""
        negative (float[1,3,H,W] pixels) => (float[1,3,H,W] inverted) <float one = {1}> {
            inverted = Sub (one, pixels)
        }""")
    preprocessing = {"size": {"height": 2, "width": 3}, "resample": 0, "do_normalize": False}
    (f.scratch / "preprocessor_config.json").write_text(json.dumps(preprocessing))
    Source(f, model).add_run({"pixels": f.floats(1, 3, 2, 3)})


@fixture
def peak(f: Fixture) -> None:
    """The greatest sample of a sound."""
    model = parsed("""
        peak (float[1,T] samples) => (float greatest) {
            greatest = ReduceMax <keepdims = 0> (samples)
        }""")
    preprocessing = {"sampling_rate": 8000, "do_normalize": True}
    preprocessing["feature_extractor_type"] = "Wav2Vec2FeatureExtractor"
    (f.scratch / "preprocessor_config.json").write_text(json.dumps(preprocessing))
    source = Source(f, model)
    source.add_run({"samples": f.floats(1, 9)})
    f.keep_source(source.path)
    with wave.open(str(f.release / "files" / "square.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(np.int16([8192, -8192] * 8).tobytes())
    (f.release / "files" / "pair.csv").write_text("left,right\n1.5,-2\n")
    (f.release / "files" / "pair.json").write_text("[1.5, -2]\n")


@fixture
def words(f: Fixture) -> None:
    rows = {"[UNK]": [0, 0, 8], "[CLS]": [0, 0, 1], "cat": [4, 0, 0], "dog": [0, 4, 0]}
    rows["ask"] = [-4, 0, 0]
    table = np.float32(list(rows.values()))
    tokenizer = Tokenizer(models.WordPiece({word: i for i, word in enumerate(rows)}))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.post_processor = processors.TemplateProcessing("[CLS] $A", None, [("[CLS]", 1)])
    model = parsed("""
        words (int64[texts,tokens] input_ids) => (float[texts,tokens,3] last_hidden_state) {
            last_hidden_state = Gather (table, input_ids)
        }""")
    model.graph.initializer.append(numpy_helper.from_array(table, "table"))
    folder = f.release / "files" / "words"
    folder.mkdir()
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    tokenizer.save(str(folder / "tokenizer.json"))
    (f.release / "files" / "lines.txt").write_text("cat cat cat\ndog\nask ask\n")
    options = ["--prompt", "dog ", "--query-prompt", "ask ", "--max-tokens", "5"]
    f.convert(folder, "tokenizers, and NumPy", *options, "--normalize", "no")
    tokenizer.enable_truncation(5)
    for text in "cat", "cat eel cat cat":
        ids, asked = (tokenizer.encode(prompt + text).ids for prompt in ("dog ", "ask "))
        f.add_text(text, ids=ids, vector=table[ids].mean(0), query=table[asked].mean(0))
