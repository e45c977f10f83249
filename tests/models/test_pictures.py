"""Pictures on the command line, against Pillow, Transformers and timm."""

import io
import json
import shutil

import numpy as np
import onnx
import pytest
from PIL import Image, ImageOps

from tests.models import libingot, zoo

FILTERS = {
    "bilinear": Image.BILINEAR,
    "bicubic": Image.BICUBIC,
    "nearest": Image.NEAREST,
    "lanczos": Image.LANCZOS,
}


def echo(folder, tensor="uint8[H,W,3]"):
    text = f'<ir_version: 8, opset_import: ["" : 17]> g ({tensor} x) => ({tensor} y) '
    onnx.save(onnx.parser.parse_model(text + "{ y = Identity(x) }"), folder / "model.onnx")
    return folder / "model.onnx"


def run(*arguments):
    result = libingot.command("run", *arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


def as_input(model, picture, *options):
    run(model, picture, "-o", model.parent / "x.npy", *options)
    return np.load(model.parent / "x.npy")


def noise(height, width, channels=3):
    random = np.random.default_rng(height * width)
    return Image.fromarray(random.integers(0, 256, (height, width, channels), np.uint8))


def smooth(height, width):
    return noise(4, 5).resize((width, height), Image.BICUBIC)


def distance(a, b):
    assert np.shape(a) == np.shape(b)
    return np.abs(np.asarray(a, np.float64) - np.asarray(b)).max()


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("size", [(224, 224), (37, 1), (403, 91), (301, 517)])
def test_resizing_gives_pillows_samples(name, size, scratch):
    image = noise(233, 301)
    image.save(scratch / "p.png")
    options = "--resize", "{}x{}".format(*size), "--filter", name
    actual = as_input(echo(scratch), scratch / "p.png", *options)
    assert np.array_equal(actual, image.resize(size, FILTERS[name]))


@pytest.mark.parametrize(
    ("ending", "mode"),
    [("png", mode) for mode in ("1", "L", "LA", "P", "RGB", "RGBA")]
    + [("bmp", mode) for mode in ("1", "L", "P", "RGB", "RGBA")],
)
def test_lossless_files_give_pillows_colors_and_grays(ending, mode, scratch):
    path = scratch / f"p.{ending}"
    noise(13, 11, 4).convert(mode).save(path)
    colors = Image.open(path).convert("RGBA").convert("RGB")
    assert np.array_equal(as_input(echo(scratch), path), colors)
    assert np.array_equal(as_input(echo(scratch, "uint8[H,W]"), path), colors.convert("L"))


@pytest.mark.parametrize(
    ("mode", "options"),
    [
        ("RGB", {}),
        ("RGB", {"progressive": True}),
        ("RGB", {"subsampling": 0}),
        ("L", {}),
        ("CMYK", {}),
    ],
)
def test_jpeg_agrees_with_libjpeg_within_its_rounding(mode, options, scratch):
    smooth(64, 80).convert(mode).save(scratch / "p.jpg", **options)
    expected = Image.open(scratch / "p.jpg").convert("RGB")
    assert distance(as_input(echo(scratch), scratch / "p.jpg"), expected) <= 3


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(("ending", "order"), [("jpg", "<"), ("jpg", ">"), ("png", ">")])
def test_exif_turns_a_picture_upright(ending, order, orientation, scratch):
    exif = Image.Exif()
    exif.endian = order
    exif[0x10F], exif[0x112] = "maker", orientation
    path = scratch / f"p.{ending}"
    smooth(32, 48).save(path, exif=exif)
    assert distance(as_input(echo(scratch), path), ImageOps.exif_transpose(Image.open(path))) <= 3


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "BMP"])
def test_damaged_files_are_refused_or_read_and_never_stop_the_rest(kind, scratch):
    file = io.BytesIO()
    noise(16, 16).save(file, kind)
    whole = np.frombuffer(file.getvalue(), np.uint8)
    random = np.random.default_rng(0)
    (scratch / "in").mkdir()
    for number, length in enumerate(range(0, len(whole) - 4, 7)):
        whole[:length].tofile(scratch / "in" / f"cut{number}")
        changed = whole.copy()
        changed[random.integers(0, len(whole), 3)] = random.integers(0, 256, 3)
        changed.tofile(scratch / "in" / f"changed{number}")
    model = echo(scratch, "uint8[2,2,3]")
    result = libingot.command("run", model, scratch / "in", "--max-memory", 64)
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert result.returncode == 1
    assert len(lines) == 2 * (number + 1)
    assert all("error" in line for line in lines if "/cut" in line["file"])


@pytest.mark.parametrize("channels", [3, 4])
def test_pillow_reads_a_saved_picture(channels, scratch):
    image = noise(700, 601, channels)  # so that it takes several chunks
    np.save(scratch / "x.npy", np.moveaxis(np.float32(image), 2, 0)[None] / 255)
    run(echo(scratch, f"float[1,{channels},H,W]"), scratch / "x.npy", "-o", scratch / "y.png")
    Image.open(scratch / "y.png").verify()
    assert np.array_equal(Image.open(scratch / "y.png"), image)


FAMILIES = "BeitImageProcessor BitImageProcessor BlipImageProcessor CLIPImageProcessor "
FAMILIES += "ConvNextImageProcessor DeiTImageProcessor DetrImageProcessor DPTImageProcessor "
FAMILIES += "EfficientNetImageProcessor LevitImageProcessor MobileNetV2ImageProcessor "
FAMILIES += "MobileViTImageProcessor PoolFormerImageProcessor SegformerImageProcessor "
FAMILIES += "SiglipImageProcessor ViTImageProcessor VivitImageProcessor"


def assert_made_ready_as_by(processor, folder):
    model = echo(folder, "float[batch,num_channels,height,width]")
    for height, width in (301, 451), (520, 270):
        image = noise(height, width)
        image.save(folder / "p.png")
        expected = processor(image, return_tensors="np")["pixel_values"]
        assert distance(as_input(model, folder / "p.png")[0], expected.squeeze()) <= 1e-5


@pytest.mark.parametrize("family", FAMILIES.split())
def test_a_familys_settings_give_what_transformers_gives(family, scratch):
    import transformers

    processor = getattr(transformers, family)()
    processor.save_pretrained(scratch)
    assert_made_ready_as_by(processor, scratch)


def test_perceiver_crops_to_its_size_and_not_to_its_crop_size(scratch):
    from transformers import PerceiverImageProcessor

    processor = PerceiverImageProcessor()
    processor.save_pretrained(scratch)
    image = noise(256, 320)  # it crops before it resizes, which at this size makes no difference
    image.save(scratch / "p.png")
    actual = as_input(echo(scratch, "float[1,3,H,W]"), scratch / "p.png")
    assert distance(actual, processor(image, return_tensors="np")["pixel_values"]) <= 1e-5


@pytest.mark.parametrize(
    "name", ["microsoft/resnet-50", "google/vit-base-patch16-224", "facebook/dinov2-small"]
)
def test_published_settings_give_what_transformers_gives(name, scratch):
    from huggingface_hub import hf_hub_download
    from transformers import AutoImageProcessor

    for file in "preprocessor_config.json", "config.json":
        shutil.copy(hf_hub_download(name, file), scratch)
    assert_made_ready_as_by(AutoImageProcessor.from_pretrained(scratch, use_fast=False), scratch)


def test_timms_settings_give_what_timm_gives(scratch):
    import timm
    from huggingface_hub import hf_hub_download

    path = shutil.copy(hf_hub_download("timm/resnet18.a1_in1k", "config.json"), scratch)
    with open(path) as file:
        settings = timm.data.resolve_data_config(json.load(file)["pretrained_cfg"])
    transform = timm.data.create_transform(**settings)
    image = noise(300, 300)
    image.save(scratch / "p.png")
    actual = as_input(echo(scratch, "float[3,H,W]"), scratch / "p.png")
    # The crop leaves 11 pixels over. Transformers and Ingot take 5 of them first, and timm 6.
    assert distance(actual[:, 1:, 1:], transform(image)[:, :-1, :-1]) <= 1e-5


def best_of(lines):
    outputs = [json.loads(line)["outputs"] for line in lines.splitlines()]
    return [next(iter(each.values()))["top"][0] for each in outputs]


def test_resnet_names_a_turned_jpeg_by_the_settings_beside_it(corpus, scratch):
    from huggingface_hub import hf_hub_download

    for file in "preprocessor_config.json", "config.json":
        shutil.copy(hf_hub_download("microsoft/resnet-50", file), scratch)
    (scratch / "model.onnx").symlink_to(zoo.exported("resnet18"))
    model = libingot.convert(scratch, scratch / "resnet.ingot")
    exif = Image.Exif()
    exif[0x112] = 3
    coffee = Image.open(corpus / "media/coffee.png").convert("RGB")
    coffee.rotate(180).save(scratch / "coffee.jpg", exif=exif)
    lines = run(model, scratch / "coffee.jpg").splitlines()
    assert len(lines) == 1 + 5
    assert lines[1].startswith("  967\t") and lines[1].endswith("\tespresso")


def test_squeezenet_gives_its_known_answers(corpus):
    photos = corpus / "media/cat_chelsea.png", corpus / "media/coffee.png"
    options = "--colors", "bgr", "--mean", "104,117,123", "--top", 1
    cat, coffee = best_of(run(corpus / "onnx/squeezenet_fp16.onnx", *photos, *options))
    assert (cat["index"], round(cat["value"], 2)) == (285, 0.64)
    assert (coffee["index"], round(coffee["value"], 2)) == (967, 1.00)


def test_a_tflite_model_brings_its_own_labels(corpus):
    model = corpus / "tflite/mobilenet_v2_224_int8.tflite"
    assert best_of(run(model, corpus / "media/coffee.png", "--json"))[0]["label"] == "espresso"


@pytest.mark.parametrize("model", ["onnx/mnist.onnx", "coreml/mnist_classifier.mlmodel"])
def test_a_folder_of_digits_is_read_in_order(model, corpus):
    lines = run(corpus / model, corpus / "media/digits", "--scale", 1, "--top", 1)
    assert [best["index"] for best in best_of(lines)] == list(range(10))


def test_a_recurrent_model_reads_each_digit_afresh(corpus):
    lines = run(corpus / "tflite/mnist_lstm_float.tflite", corpus / "media/digits", "--top", 1)
    assert [best["index"] for best in best_of(lines)] == list(range(10))
