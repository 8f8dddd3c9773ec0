"""A recording reads alike however it was saved, or is refused with its name and the cause."""

import numpy as np
import pytest
from scipy.io import savemat, wavfile

from examples.bearing import InputError, readers
from examples.bearing.readers import Reading, read
from examples.bearing.simulated import vibration

X = vibration("outer", 0.05, seed=0).astype(float).round(4)
OTHER = vibration("inner", 0.05, seed=1).astype(float).round(4)
TIME = np.arange(len(X)) / 12_000
AT_12K = Reading(rate=12_000)


def assert_reads(path, reading=AT_12K, rate=12_000):
    signal = read(path, reading)
    centred = X - X.mean()
    np.testing.assert_allclose(signal.samples, centred / abs(centred).max(), atol=2e-4)
    assert signal.rate == rate


def refusal(path, reading=AT_12K):
    with pytest.raises(InputError) as caught:
        read(path, reading)
    assert path.name in str(caught.value)
    return str(caught.value)


def lines(form):
    return "".join(
        form.format(x=x, t=t, i=i, y=y) + "\n"
        for i, (t, x, y) in enumerate(zip(TIME, X, OTHER, strict=True))
    )


TEXTS = {
    "bare": lines("{x}"),
    "heading": "accel\n" + lines("{x}"),
    "title and empty rows": "Pump 3, drive end\n\nt,accel\n" + lines("{t},{x}\n,") + "\n\n",
    "row numbers": ",accel\n" + lines("{i},{x}"),
    "semicolons and decimal commas": "t;accel\n" + lines("{t};{x}").replace(".", ","),
    "one column with decimal commas": "accel\n" + lines("{x}").replace(".", ","),
    "quoted": lines('"{t}","{x}"'),
    "tabs with one at the end": lines("{t}\t{x}\t"),
    "aligned": lines("{t:12.8f} {x:12.4e}"),
    "a column of dates": "when,accel\n" + lines("2024-01-02 03:04:05,{x}"),
    "windows": "accel\r\n" + lines("{x}\r"),
}


@pytest.mark.parametrize("form", TEXTS)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_csv_as_people_save_it(tmp_path, form, encoding):
    (path := tmp_path / "a.CSV").write_bytes(TEXTS[form].encode(encoding))
    assert_reads(path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("just,words\n", "no numbers"),
        ("accel\n" + lines("{x}") + "oops\n", f"line {len(X) + 2} has 'oops'"),
        (lines("{t},{x}") + "0.06", f"line {len(X) + 1} lacks a value"),
        (lines("{x}").replace(".", ","), "decimal comma"),
        ("de,fe\n" + lines("{x},{y}"), "choose one of de, fe with --channel"),
        ("1.5\n" * 100, "all its samples are equal"),
        (lines("{t},{x}") + "0.1,0.5\n", "not evenly spaced"),
    ],
    ids=range(8),
)
def test_a_bad_csv_is_refused(tmp_path, text, cause):
    (path := tmp_path / "a.csv").write_text(text)
    assert cause in refusal(path)


def test_a_channel_is_found_by_its_heading_above_a_row_of_units(tmp_path):
    (path := tmp_path / "a.csv").write_text("Pump\ntime,FE,DE\ns,g,g\n" + lines("{t},{y},{x}"))
    assert_reads(path, Reading(channel="de"))


def save(path, array):
    match path.suffix:
        case ".npy":
            np.save(path, array)
        case ".mat":
            savemat(path, {"accel": array})
        case ".wav":
            wavfile.write(path, 12_000, (array * 10_000).round().astype(np.int16))
        case ".csv":
            np.savetxt(path, array, delimiter=",")
    return path


@pytest.mark.parametrize("suffix", readers.READERS)
def test_every_type_has_the_same_channels(tmp_path, suffix):
    assert_reads(save(tmp_path / f"mono{suffix}", X), Reading(12_000, "2"))
    stereo = save(tmp_path / f"stereo{suffix}", np.c_[OTHER, X])
    assert_reads(stereo, Reading(12_000, "2"))
    assert "several channels" in refusal(stereo)
    assert "no channel '3'" in refusal(stereo, Reading(12_000, "3"))


@pytest.mark.parametrize("heading", ["", "t,de,fe\n"])
def test_a_time_column_is_not_counted_as_a_channel(tmp_path, heading):
    (path := tmp_path / "a.csv").write_text(heading + lines("{t},{y},{x}"))
    assert_reads(path, Reading(channel="2"))


@pytest.mark.parametrize("suffix", [".npy", ".mat", ".wav"])
@pytest.mark.parametrize("kept", [0.01, 0.5])
def test_a_truncated_file_is_refused(tmp_path, suffix, kept):
    content = (path := save(tmp_path / f"a{suffix}", X)).read_bytes()
    path.write_bytes(content[: int(kept * len(content)) // 2 * 2])
    assert "truncated" in refusal(path)


def test_a_file_s_own_rate_wins(tmp_path):
    wrong = Reading(rate=1000)
    assert_reads(save(tmp_path / "a.wav", X), wrong)
    assert_reads(save(tmp_path / "timed.csv", np.c_[TIME, X]), wrong)
    assert_reads(save(tmp_path / "fan_50Hz_25.6kHz.npy", X), wrong, rate=25_600)
    savemat(tmp_path / "a.mat", {"bearing": {"accel": X, "Fs": 48_828, "load": 270}})
    assert_reads(tmp_path / "a.mat", wrong, rate=48_828)
    assert "--rate" in refusal(save(tmp_path / "a.npy", X), Reading())


def test_a_cwru_file_gives_the_series_that_it_is_named_for(tmp_path):
    savemat(tmp_path / "99.mat", {"X098_DE_time": OTHER, "X099_DE_time": X, "X099_FE_time": OTHER})
    assert_reads(tmp_path / "99.mat", rate=48_000)
    assert "several channels" in refusal((tmp_path / "99.mat").rename(tmp_path / "renamed.mat"))


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.r_[X, np.nan], f"sample {len(X) + 1} is nan"),
        (X.astype(complex), "real numbers"),
        (np.ones((100, 100)), "not samples by channels"),
        (np.array([{}]), "objects"),
    ],
)
def test_a_bad_array_is_refused(tmp_path, array, cause):
    assert cause in refusal(save(tmp_path / "a.npy", array))


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_VALUES"])
def test_a_file_past_a_limit_is_refused(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(readers, limit, 100)
    assert "over 100" in refusal(save(tmp_path / "a.mat", X))
