"""Each model, normalizer and pre-tokenizer, before a bare table of each type."""

import base64
import itertools
import json

import ml_dtypes
import numpy as np
import tokenizers
from tokenizers import AddedToken, Regex, Tokenizer, models, normalizers, processors
from tokenizers import pre_tokenizers as splitters

from tests.released.generate.fixture import Fixture, fixture

TEXTS = [
    "",
    "The cat sat on the mat, and the dog didn't.",
    "  Two  spaces,\ta tab\r\nand a NUL\0 here  ",
    "Crème brûlée, cre\u0300me, a\u0301\u0323 and İstanbul's STRAßE",
    "\ufb01ne \uff21\uff22 x\u00b2 \u2026 ``so'' 2024-10-31!?",
    "山里 한글 \u1112\u1161\u11ab 😀 👩\u200d👧 Привет",
    "a <mask> then <s>the CAT</s>, theme and catalog",
    "supercalifragilistic",
]
BYTE_TOKENS = [f"<0x{byte:02X}>" for byte in range(256)]
UNKNOWN = "<unk>"


def words_of(tokenizer: Tokenizer) -> list[str]:
    """Without the last lines' words, so that some characters are unknown."""
    texts = TEXTS[:-3]
    if tokenizer.normalizer:
        texts = [tokenizer.normalizer.normalize_str(text) for text in texts]
    if not tokenizer.pre_tokenizer:
        return texts
    return [word for text in texts for word, _ in tokenizer.pre_tokenizer.pre_tokenize_str(text)]


def scraps_of(tokenizer: Tokenizer) -> list[str]:
    """Some span the ends of words, so that a split which is missed changes the ids."""
    text = "".join(words_of(tokenizer))
    scraps = (text[at : at + size] for size in (1, 2, 3) for at in range(len(text)))
    return list(dict.fromkeys(scraps))[:300]


def numbered(tokens: list[str]) -> dict[str, int]:
    return {token: number for number, token in enumerate(dict.fromkeys(tokens))}


def word_pieces(tokenizer: Tokenizer) -> None:
    scraps = scraps_of(tokenizer)[:150]
    vocabulary = numbered([UNKNOWN, "<s>", "</s>", *scraps, *("##" + scrap for scrap in scraps)])
    tokenizer.model = models.WordPiece(vocabulary, unk_token=UNKNOWN, max_input_chars_per_word=15)


def unigrams(f: Fixture, tokenizer: Tokenizer, byte_fallback: bool) -> None:
    tokens = numbered([UNKNOWN, "<s>", "</s>", *scraps_of(tokenizer), *BYTE_TOKENS * byte_fallback])
    scored = [(token, -f.random.uniform(2, 9)) for token in tokens]
    tokenizer.model = models.Unigram(scored, 0, byte_fallback)


def byte_pairs(f: Fixture, tokenizer: Tokenizer, extra: list[str], **options: object) -> None:
    scraps = scraps_of(tokenizer)
    merges = [(scrap[:-1], scrap[-1]) for scrap in scraps if len(scrap) > 1]
    f.random.shuffle(merges)
    vocabulary = numbered([UNKNOWN, "<s>", "</s>", *scraps, *extra])
    tokenizer.model = models.BPE(vocabulary, merges, **options)


def steps(normalizing: list, splitting: list) -> Tokenizer:
    """It has no model yet."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.normalizer = normalizers.Sequence(normalizing)
    tokenizer.pre_tokenizer = splitters.Sequence(splitting)
    return tokenizer


def character_map(replacements: dict[str, str]) -> normalizers.Normalizer:
    """SentencePiece's form: a double array, here with a block of 256 units for each prefix."""
    keys = {key.encode(): text.encode() + b"\0" for key, text in replacements.items()}
    prefixes = sorted({key[:size] for key in keys for size in range(len(key) + 1)})
    bases = {prefix: 256 * (number + 1) for number, prefix in enumerate(prefixes)}
    units = np.zeros(256 * (len(prefixes) + 1), "<u4")
    units[0] = bases[b""] << 10
    for prefix in prefixes[1:]:
        place = bases[prefix[:-1]] ^ prefix[-1]
        units[place] = (place ^ bases[prefix]) << 10 | (prefix in keys) << 8 | prefix[-1]
    for key, start in zip(keys, itertools.accumulate([0, *map(len, keys.values())]), strict=False):
        units[bases[key]] = 1 << 31 | start
    data = units.nbytes.to_bytes(4, "little") + units.tobytes() + b"".join(keys.values())
    described = {"type": "Precompiled", "precompiled_charsmap": base64.b64encode(data).decode()}
    empty = json.loads(Tokenizer(models.BPE()).to_str())
    return Tokenizer.from_str(json.dumps(empty | {"normalizer": described})).normalizer


def finish(f: Fixture, tokenizer: Tokenizer, name: str = "f32", dtype: type = np.float32) -> None:
    """A bare table's vector is the normalized mean of its tokens' rows."""
    tokenizer.save(str(f.scratch / "tokenizer.json"))
    tokenizer = Tokenizer.from_file(str(f.scratch / "tokenizer.json"))
    table = (f.floats(tokenizer.get_vocab_size(), 3) * 20).astype(dtype)
    np.save(f.scratch / f"{name}.npy", table.view(np.uint8) if name[0] == "e" else table)
    f.convert(f.scratch / f"{name}.npy", f"tokenizers {tokenizers.__version__}, and NumPy")
    for text in TEXTS:
        ids = tokenizer.encode(text).ids
        total = table[ids].astype(np.float64).sum(0)
        f.add_text(text, ids=ids, vector=total / (np.linalg.norm(total) or 1))


def bert_tokenizer() -> Tokenizer:
    tokenizer = steps([normalizers.BertNormalizer()], [splitters.BertPreTokenizer()])
    word_pieces(tokenizer)
    tokenizer.post_processor = processors.BertProcessing(("</s>", 2), ("<s>", 1))
    tokenizer.add_special_tokens(["<s>", "</s>"])
    return tokenizer


def small_tokenizer() -> Tokenizer:
    """It needs few of Unicode's tables."""
    tokenizer = steps([], [splitters.WhitespaceSplit()])
    word_pieces(tokenizer)
    ends = [("<s>", 1), ("</s>", 2)]
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=ends)
    return tokenizer


@fixture
def wordpiece_bert(f: Fixture) -> None:
    finish(f, bert_tokenizer())


@fixture
def wordpiece_decomposed(f: Fixture) -> None:
    normalizing = [normalizers.NFD(), normalizers.StripAccents(), normalizers.Lowercase()]
    tokenizer = steps(normalizing, [splitters.Whitespace(), splitters.Digits(True)])
    word_pieces(tokenizer)
    tokenizer.add_special_tokens([AddedToken("<mask>", lstrip=True, rstrip=True)])
    tokenizer.add_tokens([AddedToken("cat", single_word=True, normalized=True)])
    finish(f, tokenizer, "f16", np.float16)


@fixture
def unigram_precompiled(f: Fixture) -> None:
    mapped = character_map({"\ufb01": "fi", "e\u0300": "è", "\t": " ", "\0": "", "\uff21": "A"})
    normalizing = [mapped, normalizers.Replace(Regex(" {2,}"), " "), normalizers.Replace("``", '"')]
    tokenizer = steps(normalizing, [splitters.Metaspace()])
    unigrams(f, tokenizer, byte_fallback=False)
    tokenizer.post_processor = processors.TemplateProcessing("$A </s>", None, [("</s>", 2)])
    finish(f, tokenizer, "i8", np.int8)


@fixture
def unigram_composed(f: Fixture) -> None:
    splitting = [splitters.Metaspace(prepend_scheme="first", split=False)]
    splitting += [splitters.Punctuation("merged_with_previous"), splitters.Digits(False)]
    tokenizer = steps([normalizers.NFKC(), normalizers.Strip(left=False)], splitting)
    unigrams(f, tokenizer, byte_fallback=True)
    tokenizer.add_special_tokens(["<s>", "</s>"])
    finish(f, tokenizer, "e4m3", ml_dtypes.float8_e4m3fn)


@fixture
def pairs_of_bytes(f: Fixture) -> None:
    tokenizer = steps([normalizers.NFC()], [splitters.ByteLevel(add_prefix_space=True)])
    byte_pairs(f, tokenizer, sorted(splitters.ByteLevel.alphabet()))
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 1))
    tokenizer.add_special_tokens(["<s>", "</s>", AddedToken("<mask>", lstrip=True)])
    finish(f, tokenizer, "e5m2", ml_dtypes.float8_e5m2)


@fixture
def pairs_with_fallback(f: Fixture) -> None:
    normalizing = [normalizers.Strip(right=False), normalizers.Prepend("▁")]
    normalizing += [normalizers.Replace(Regex(r"\s+"), "▁")]
    tokenizer = steps(normalizing, [splitters.Punctuation("merged_with_next")])
    options = {"unk_token": UNKNOWN, "fuse_unk": True, "byte_fallback": True}
    byte_pairs(f, tokenizer, BYTE_TOKENS[:0xE0], **options)
    finish(f, tokenizer)


@fixture
def pairs_of_whole_words(f: Fixture) -> None:
    splitting = [splitters.WhitespaceSplit(), splitters.Punctuation("contiguous")]
    tokenizer = steps([normalizers.NFKD()], splitting)
    byte_pairs(f, tokenizer, ["spaces", "catalog"], ignore_merges=True)
    finish(f, tokenizer)
