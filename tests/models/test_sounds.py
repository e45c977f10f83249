"""Sound files on the command line. The samples are a tone's, by its definition."""

import ctypes
import struct

import numpy as np
import pytest

from tests.models.pictures import as_input, distance, echo, refusal

RATE = 16000
AT_ITS_RATE = "--sample-rate", RATE
TONE = np.int16(16000 * np.sin(np.arange(5 * RATE) * 2 * np.pi * 440 / RATE))

# By the numbers of libsndfile, whose encoders write the files.
LOSSLESS = {
    "wav": 0x10002,
    "rifx": 0x20010002,
    "extensible": 0x130003,
    "rf64": 0x220002,
    "aiff": 0x20002,
    "flac": 0x170002,
}
LOSSY = {"vorbis": 0x200060, "opus": 0x200064, "mp3": 0x230082, "mu-law": 0x10010}


def encoded(kind, folder, samples=TONE):
    library = ctypes.CDLL("libsndfile.so.1")
    library.sf_open.restype = ctypes.c_void_p
    info = ctypes.create_string_buffer(
        struct.pack("q5i4x", 0, RATE, 1, (LOSSLESS | LOSSY)[kind], 0, 0)
    )
    file = ctypes.c_void_p(library.sf_open(bytes(folder / "sound"), 0x20, info))
    assert library.sf_write_short(file, samples.tobytes(), ctypes.c_int64(len(samples))) == len(
        samples
    )
    library.sf_close(file)
    return bytearray((folder / "sound").read_bytes())


def samples_of(file, folder):
    (folder / "sound").write_bytes(file)
    return as_input(echo(folder, "float[T]"), folder / "sound", *AT_ITS_RATE)


def refusal_of(file, folder, *options):
    (folder / "sound").write_bytes(file)
    said = refusal(echo(folder, "float[T]"), folder / "sound", *AT_ITS_RATE, *options)
    assert said.startswith("ingot: ") and said.count("\n") == 1
    return said


@pytest.mark.parametrize("kind", LOSSLESS)
def test_a_lossless_file_gives_its_samples(kind, scratch):
    assert np.array_equal(samples_of(encoded(kind, scratch), scratch), TONE / 32768)


@pytest.mark.parametrize("kind", LOSSY)
def test_a_lossy_file_gives_its_tone_in_phase(kind, scratch):
    samples = samples_of(encoded(kind, scratch), scratch)
    assert len(samples) == len(TONE)
    assert distance(samples[2000:-2000], TONE[2000:-2000] / 32768) < 0.05


@pytest.mark.parametrize("size", [0, 0x7FFFF000, 0xFFFFFFFF])
def test_a_wav_that_was_written_to_a_pipe_is_read_to_its_end(size, scratch):
    file = encoded("wav", scratch)
    file[4:8] = file[40:44] = struct.pack("<I", size)
    assert np.array_equal(samples_of(file, scratch), TONE / 32768)


@pytest.mark.parametrize(("kind", "start", "end"), [("rf64", 20, 44), ("flac", 22, 26)])
def test_so_are_other_files_with_no_length(kind, start, end, scratch):
    file = encoded(kind, scratch)
    file[start:end] = bytes(end - start)
    assert np.array_equal(samples_of(file, scratch), TONE / 32768)


@pytest.mark.parametrize("share", [0.1, 0.7, 0.97])
@pytest.mark.parametrize("kind", LOSSLESS | LOSSY)
def test_a_truncated_file_is_refused(kind, share, scratch):
    file = encoded(kind, scratch)
    assert "cut short" in refusal_of(file[: int(len(file) * share)], scratch)


def test_a_flac_file_after_an_id3_tag_needs_its_last_frame(scratch):
    file = bytearray(b"ID3\x03\0\0\0\0\0\x0a") + bytes(10) + encoded("flac", scratch)
    assert "cut short" in refusal_of(file[: file.rfind(b"\xff\xf8")], scratch)


@pytest.mark.parametrize("kind", ["flac", "vorbis", "opus", "mp3"])
def test_a_file_with_a_hole_is_refused(kind, scratch):
    file = encoded(kind, scratch)
    at = len(file) * 3 // 4
    file[at : at + 400] = bytes(400)
    assert "damaged" in refusal_of(file, scratch)


@pytest.mark.parametrize("kind", ["vorbis", "mp3"])
def test_two_files_in_one_are_not_read_in_part(kind, scratch):
    assert "ffmpeg" in refusal_of(encoded(kind, scratch) * 2, scratch)


def test_the_memory_limit_holds_for_a_small_file_of_a_long_sound(scratch):
    file = encoded("flac", scratch, np.zeros(100 * RATE, np.int16))
    assert "limit" in refusal_of(file, scratch, "--max-memory", 4)
