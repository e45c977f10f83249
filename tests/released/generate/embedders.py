"""The recipes of embedders: pooling, prompts, limits, dense layers, and tables with a mapping."""

from importlib.metadata import version

import numpy as np
import onnxruntime
import torch
import transformers
from model2vec import StaticModel
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules

from tests.models.reference import reference_session
from tests.released.generate.fixture import Fixture, fixture
from tests.released.generate.onnx_graph import Graph
from tests.released.generate.tokenizer_kinds import TEXTS, UNKNOWN, small_tokenizer

WIDTH = 8
MOST_TOKENS = 24


def encoder(f: Fixture) -> modules.Transformer:
    tokenizer = small_tokenizer()
    config = transformers.BertConfig(
        tokenizer.get_vocab_size(), WIDTH, num_hidden_layers=1, num_attention_heads=2,
        intermediate_size=16, max_position_embeddings=MOST_TOKENS,
    )  # fmt: skip
    model = transformers.BertModel(config)
    randomize(f, model)
    model.save_pretrained(f.scratch / "encoder")
    special = {"unk_token": UNKNOWN, "pad_token": UNKNOWN, "cls_token": "<s>", "sep_token": "</s>"}
    wrapped = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special)
    wrapped.save_pretrained(f.scratch / "encoder")
    return modules.Transformer(str(f.scratch / "encoder"), max_seq_length=MOST_TOKENS)


def randomize(f: Fixture, module: torch.nn.Module) -> None:
    for parameter in module.parameters():
        parameter.data = torch.tensor(f.floats(*parameter.shape) / 3)


def finish_sentences(f: Fixture, model: SentenceTransformer) -> None:
    model.save(str(f.scratch / "saved"), create_model_card=False)
    f.convert(f.scratch / "saved", f"sentence-transformers {version('sentence-transformers')}")
    for text in TEXTS:
        f.add_text(text, vector=model.encode(text), query=model.encode_query(text))


@fixture
def every_pooling(f: Fixture) -> None:
    pooling = modules.Pooling(WIDTH, tuple(modules.Pooling.POOLING_MODES))
    unbiased = modules.Dense(pooling.get_embedding_dimension(), 9, False, torch.nn.Identity())
    randomize(f, unbiased)
    finish_sentences(f, SentenceTransformer(modules=[encoder(f), pooling, unbiased]))


@fixture
def prompts_and_layers(f: Fixture) -> None:
    layers = [modules.Dense(WIDTH, 7), modules.Dense(7, 6, True, torch.nn.Identity())]
    layers += [modules.Dense(6, 5)]
    for layer in layers:
        randomize(f, layer)
    pooling = modules.Pooling(WIDTH, "mean", include_prompt=False)
    steps = [encoder(f), pooling, *layers, modules.Normalize()]
    prompts = {"query": "the dog ", "text": "a cat "}
    model = SentenceTransformer(modules=steps, prompts=prompts, default_prompt_name="text")
    finish_sentences(f, model)


@fixture
def mapped_table(f: Fixture) -> None:
    tokenizer = small_tokenizer()
    count = tokenizer.get_vocab_size()
    model = StaticModel(
        f.floats(20, 4), tokenizer, normalize=False, weights=f.floats(count, low=0.1),
        token_mapping=f.integers(0, 20, count),
    )  # fmt: skip
    model.save_pretrained(f.scratch / "saved")
    f.convert(f.scratch / "saved", f"model2vec {version('model2vec')}", "--max-tokens", "9")
    for text in TEXTS:
        f.add_text(text, vector=model.encode(text, max_length=9))


@fixture
def truncated_table(f: Fixture) -> None:
    """Its tokenizer cuts a text before the unknown tokens are dropped."""
    tokenizer = small_tokenizer()
    tokenizer.enable_truncation(6)
    model = StaticModel(f.floats(tokenizer.get_vocab_size(), 4), tokenizer, normalize=True)
    model.save_pretrained(f.scratch / "saved")
    f.convert(f.scratch / "saved", f"model2vec {version('model2vec')}")
    for text in TEXTS:
        f.add_text(text, vector=model.encode(text))


@fixture
def one_text_network(f: Fixture) -> None:
    """It takes positions, and one text at a time, and pools by itself."""
    tokenizer = small_tokenizer()
    g = Graph(f)
    for name in "input_ids", "position_ids":
        g.input(np.zeros((1, 1), np.int64), [1, "tokens"])
        g.proto.input[-1].name = name
    words = g.node("Gather", f.floats(tokenizer.get_vocab_size(), 5), "input_ids")
    placed = g.node("Mul", words, g.node("Gather", f.floats(64, 5), "position_ids"))
    g.output("ReduceMax", placed, [1], keepdims=0)
    (f.scratch / "model.onnx").write_bytes(g.model().SerializeToString())
    tokenizer.save(str(f.scratch / "tokenizer.json"))
    reference = f"onnxruntime {onnxruntime.__version__}, and NumPy"
    f.convert(f.scratch, reference, "--dimensions", "3", "--max-tokens", "64")
    session = reference_session(f.scratch / "model.onnx")
    for text in TEXTS:
        ids = np.array([tokenizer.encode(text).ids])
        feeds = {"input_ids": ids, "position_ids": np.arange(ids.size)[None]}
        kept = session.run(None, feeds)[0][0, :3]
        f.add_text(text, ids=ids[0], vector=kept / np.linalg.norm(kept))
