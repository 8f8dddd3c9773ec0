"""Folders, downloads, and splits that do not leak."""

import functools
import hashlib
import http.server
import itertools
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import wavfile
from scipy.signal import welch

from examples.bearing import InputError, augment, cwru, datasets, images, signals, splits
from examples.bearing.feeding import class_weights
from examples.bearing.readers import Reading
from examples.bearing.settings import Settings
from examples.bearing.signals import WINDOW
from examples.bearing.simulated import vibration


def peak(samples, rate):
    frequencies, power = welch(samples, rate, nperseg=256)
    return frequencies[frequencies > 500][power[frequencies > 500].argmax()]


def write_wav(path, fault, seed, rate=12_000):
    path.parent.mkdir(exist_ok=True)
    wavfile.write(path, rate, vibration(fault, 0.6, seed, rate))


def test_mixed_rates_come_to_the_lowest(tmp_path):
    write_wav(tmp_path / "a" / "1.wav", "outer", 0, rate=44_100)
    write_wav(tmp_path / "b" / "1.WAV", "outer", 1)
    (tmp_path / "b" / "._1.wav").write_text("macOS leaves these")
    data = datasets.load(tmp_path, [0], Reading())
    assert (data.classes, data.rate) == (["a", "b"], 12_000)
    for recording in data.recordings:
        assert len(recording.samples) == pytest.approx(7200, abs=1)
        assert peak(recording.samples, 12_000) == pytest.approx(3400, abs=110)
    with pytest.raises(InputError, match=r"1\.WAV is sampled at 12000 Hz"):
        datasets.load(tmp_path, [], Reading(), rate=44_100)


def test_a_folder_that_would_mislead_is_refused(tmp_path):
    write_wav(tmp_path / "a" / "1.wav", "outer", 0)
    with pytest.raises(InputError, match="two or more classes"):
        datasets.load(tmp_path, [], Reading())
    write_wav(tmp_path / "b" / "copy.wav", "outer", 0)
    with pytest.raises(InputError, match=r"copy\.wav holds the same samples as .*1\.wav"):
        datasets.load(tmp_path, [], Reading())
    (tmp_path / "c").mkdir()
    with pytest.raises(InputError, match="c is a class with no"):
        datasets.load(tmp_path, [], Reading())


def test_a_class_can_be_a_link_and_a_run_is_not_a_class(tmp_path):
    write_wav(tmp_path / "elsewhere" / "1.wav", "outer", 0)
    (folder := tmp_path / "data" / "run").mkdir(parents=True)
    (folder / "run.json").write_text("{}")
    write_wav(folder.with_name("a") / "1.wav", "inner", 0)
    folder.with_name("b").symlink_to(tmp_path / "elsewhere")
    assert datasets.load(folder.parent, [], Reading()).classes == ["a", "b"]


def test_the_jnu_layout(tmp_path):
    for seed, (fault, speed) in enumerate(
        itertools.product(["n", "ib", "ob", "tb"], [600, 800, 1000])
    ):
        name = f"{fault}{speed}{'_3' * (fault == 'n')}_2.csv"
        np.savetxt(tmp_path / name, vibration("ball", 0.01, seed, 50_000), "%.5f")
    data = datasets.load(tmp_path, [], Reading())
    assert (len(data.classes), data.rate) == (12, 50_000)
    labels = {r.name.rpartition("/")[2]: data.classes[r.label] for r in data.recordings}
    assert (labels["n600_3_2.csv"], labels["tb1000_2.csv"]) == ("healthy_600", "ball_1000")


def test_the_seu_layout(tmp_path):
    names = [
        "bearingset/ball_20_0",
        "bearingset/health_30_2",
        "gearset/Health_20_0",
        "gearset/Miss_20_0",
    ]
    for seed, name in enumerate(names):
        gap = "," if "ball" in name else "\t"
        head = ["Title:\tmisleading", "Parameters:", "[DAQ Settings]", "Frequency Limit\t2000"]
        head += ["Spectral Lines\t1600"] * 9 + ["Legend" + "\tChannel" * 8, "", "Data"]
        table = np.random.default_rng(seed).normal(size=(2048, 8))
        table[:, 1] += 9 * np.sin(2 * np.pi * 1000 * np.arange(2048) / 5120)
        (tmp_path / name).parent.mkdir(exist_ok=True)
        header = "\n".join(head).replace("\t", gap)
        np.savetxt(tmp_path / f"{name}.csv", table, "%.6f", gap, gap + "\n", header, comments="")
    data = datasets.load(tmp_path, [0], Reading())
    assert (data.classes, data.rate) == (["ball", "health", "miss"], 5120)
    assert [(len(r.samples), peak(r.samples, 5120)) for r in data.recordings] == [(2048, 1000)] * 3
    with pytest.raises(InputError, match=r"no recordings at load 1; it has loads \[0, 2\]"):
        datasets.load(tmp_path, [1], Reading())


def test_the_real_cwru_files(shared):
    folder = shared / "data" / "cwru"
    data = datasets.load(folder, [0], Reading())
    lengths = {data.classes[r.label]: len(r.samples) for r in data.recordings}
    assert (len(lengths), data.rate) == (10, 12_000)
    assert (lengths["healthy"], lengths["inner_007"]) == (60_985, 121_265)
    digest = hashlib.sha256((folder / "105.mat").read_bytes()).hexdigest()
    assert f"105.mat {digest}" in cwru.CHECKSUMS.read_text()


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A folder of stand-ins for the files, its address on the loopback interface, and its sums."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (served := tmp_path / "served").mkdir()
    for name in cwru.FILES:
        (served / name).write_text(name)
    sums = [f"{name} {hashlib.sha256(name.encode()).hexdigest()}\n" for name in cwru.FILES]
    (tmp_path / "sums").write_text("".join(sums))
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=served)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield served, f"http://127.0.0.1:{server.server_port}", tmp_path / "sums"
        server.shutdown()


def test_a_download_keeps_only_sound_files_and_resumes(tmp_path, mirror):
    served, address, sums = mirror
    (served / "130.mat").write_text("corrupt")
    with pytest.raises(InputError, match=r"130\.mat could not be downloaded.*SHA256"):
        cwru.download(tmp_path / "data", [0], address, sums)
    assert {path.name for path in (tmp_path / "data").iterdir()} == {"97.mat", "105.mat", "118.mat"}
    with pytest.raises(InputError, match=r"lacks CWRU's 130\.mat"):
        datasets.load(tmp_path / "data", [0], Reading())
    (served / "130.mat").write_text("130.mat")
    (served / "97.mat").unlink()
    cwru.download(tmp_path / "data", [0], address, sums)
    assert [path.read_text() == path.name for path in (tmp_path / "data").iterdir()] == [True] * 10


def counting(length):
    """A recording whose samples are their own positions."""
    return [splits.Recording("counting.npy", 0, np.arange(length, dtype=np.float32), "")]


def reach(part):
    """The positions in a part's windows."""
    return {int(p) for s in part.stretches for p in np.unique(signals.cut(s.samples, s.starts))}


@given(st.integers(11_850, 30_000), st.sampled_from([(150, 50, 50), (140, 20, 40)]))
def test_parts_are_apart_in_time(length, counts):
    split = splits.split_in_time(counting(length), counts)
    for earlier, later in itertools.pairwise(part.stretches[0].samples for part in split):
        assert later[0] - earlier[-1] > signals.FILTER_REACH
    assert all(part.windows.shape[1:] == (WINDOW,) for part in split)
    assert all(len(train) and len(held) for train, held in splits.folds_in_time(split.train, 3))


def test_a_short_recording_is_named():
    with pytest.raises(InputError, match=r"counting\.npy is too short: 5,000 samples"):
        splits.split_in_time(counting(5000), (150, 50, 50))


def test_only_the_paper_s_protocol_leaks():
    train, _, test = splits.split_overlapping(counting(60_000), (150, 50, 50), seed=0)
    assert (len(train.labels), len(test.labels)) == (150, 50)
    assert len(reach(train) & reach(test)) > 0.9 * len(reach(test))
    for fold in (0, 4, 9):
        train, test = splits.split_for_fold(counting(60_000), fold, 10, 250)
        assert (len(train.labels), len(test.labels)) == (225, 25)
        assert not reach(train) & reach(test)


def test_the_folds_of_a_search_share_no_samples():
    part = splits.split_in_time(counting(60_000), (140, 20, 40)).train
    starts, folds = part.stretches[0].starts, list(splits.folds_in_time(part, 3))
    assert sorted(np.concatenate([held for _, held in folds])) == list(range(140))
    for train, held in folds:
        assert abs(starts[train, None] - starts[held]).min() > WINDOW


def simulated_part():
    faults = ["inner", "outer", "outer"]
    recordings = [
        splits.Recording("", min(i, 1), vibration(fault, 1, i), "")
        for i, fault in enumerate(faults)
    ]
    return splits.split_in_time(recordings, (30, 10, 10)).train


def test_transfer_sees_only_its_few_windows():
    part = simulated_part()
    few = splits.few_samples(part, 5, seed=0)
    assert np.bincount(few.labels).tolist() == [3, 2]
    for stretch in few.stretches:
        assert any(set(stretch.samples) == set(window) for window in part.windows)
    with pytest.raises(InputError, match="from 2, one for each class, to 90"):
        splits.few_samples(part, 1, seed=0)


def test_a_class_with_fewer_recordings_weighs_more():
    assert class_weights(simulated_part().labels).tolist() == [1.5, 0.75]


def test_distorted_crops_keep_their_labels_and_resonances():
    windows, labels = augment.draw(
        simulated_part(), Settings(crops=2, distorted=1), np.random.default_rng(0)
    )
    ratios = np.array([peak(window, 12_000) for window in windows]) / np.where(labels, 3400, 2600)
    assert len(ratios) == 180
    assert np.quantile(abs(ratios - 1), 0.9) < 0.05


def test_recombined_crops_keep_to_their_class():
    part, rng = simulated_part(), np.random.default_rng(0)
    plain, _ = augment.draw(part, Settings(crops=2), np.random.default_rng(0))
    windows, labels = augment.draw(part, Settings(crops=2, recombined=True), rng)
    ratios = np.array([peak(window, 12_000) for window in windows]) / np.where(labels, 3400, 2600)
    assert abs(ratios - 1).max() < 0.1
    assert (abs(windows - plain).max(axis=1) > 0.1).mean() > 0.8


@pytest.mark.parametrize("snr", [0, -4])
def test_noise_has_the_stated_ratio(snr):
    clean = simulated_part().windows
    share = (clean * signals.with_noise(clean, snr, np.random.default_rng(0))).mean() ** 2
    assert 10 * np.log10(share / (1 - share)) == pytest.approx(snr, abs=0.15)


def test_the_top_of_the_band_is_gone():
    noise = np.random.default_rng(0).normal(size=20_000).astype(np.float32)
    frequencies, power = welch(signals.conditioned(noise, 12_000, 12_000), 12_000)
    assert power[frequencies > 5100].max() < 1e-6 * power[frequencies < 4000].mean()


def test_wsst_is_sharper_than_cwt_and_is_computed_once(tmp_path, monkeypatch):
    monkeypatch.setattr(images, "cache_folder", lambda: tmp_path)
    tone = np.sin(2 * np.pi * 0.21 * np.arange(WINDOW), dtype=np.float32)
    cwt, wsst = (magnitudes[:, 512] for magnitudes in images.transforms(tone))
    for column in (cwt, wsst):
        assert images.FREQUENCIES[column.argmax()] == pytest.approx(0.21, rel=0.02)
    assert wsst.max() / wsst.sum() > 5 * cwt.max() / cwt.sum()
    first = images.images(tone[None], linear_axis=True)
    assert first[0, 16, :, 0].argmax() == int(0.21 / signals.BAND * images.ROWS)
    monkeypatch.setattr(images, "transforms", None)
    np.testing.assert_array_equal(images.images(tone[None], linear_axis=True), first)
