import json
import re

import numpy as np
import pytest

from eigendecay import Spectrum
from eigendecay.paper_figs import outlook, style
from eigendecay.theory import rbf_kernel


@pytest.fixture
def data(tmp_path):
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=200)
    X = rng.normal(size=(3, 16))[y] + rng.normal(size=(200, 16))
    np.savez(tmp_path / "a.npz", X=X, y=y)
    return X, y


def is_png(path):
    return path.read_bytes().startswith(b"\x89PNG")


def test_demo(cli, tmp_path, monkeypatch):
    drawn, draw = [], outlook.forecast_figure
    monkeypatch.setattr(
        outlook, "forecast_figure", lambda *a, **k: drawn.append(draw(*a, **k)) or drawn[0]
    )
    outcome = cli("demo")
    assert outcome.status == 0
    assert "linear, standardised, PMP beta 2" in outcome.out
    printed = float(re.search(r"fit: 50 labels give ([\d.]+)%", outcome.out)[1])
    (ax,) = drawn[0].axes
    lines = {line.get_label(): line.get_ydata()[0] for line in ax.lines}
    assert lines["measured on test rows"] == pytest.approx(printed, abs=0.05)
    assert lines["forecast"] == pytest.approx(printed, abs=6)
    assert f"without the test images, is {lines['forecast']:.1f}%" in outcome.out
    picks = re.search(r"50 suggested labels give ([\d.]+)%.* random ones ([\d.]+)%", outcome.out)
    assert float(picks[1]) > float(picks[2]) + 3
    for name in ("curves", "spectrum", "forecast"):
        assert is_png(tmp_path / f"out/{name}.png")


def test_spectrum_of_one_file_and_of_several(cli, data, tmp_path):
    found, expected = (
        json.loads(cli("spectrum", "a.npz", "--json").out),
        Spectrum.from_features(data[0]),
    )
    for key in ("nesum", "beta", "rankme", "rank"):
        assert found[key] == pytest.approx(getattr(expected, key))

    np.save(tmp_path / "_[red]$x_^$.npy", np.zeros((5, 2)))
    outcome = cli("spectrum", "a.npz", "_[red]$x_^$.npy", "--out", "here")
    assert "_[red]$x_^$.npy" in outcome.out
    assert is_png(tmp_path / "here/spectrum.png")
    assert json.loads(cli("spectrum", "_[red]$x_^$.npy", "--json").out)["beta"] is None


def test_curves(cli, data, tmp_path):
    file = (tmp_path / "a.npz").rename("$x_$.npz")  # Read as mathematics, this title is an error.
    found = json.loads(cli("curves", file, "--sizes", "50,10", "--betas", "1.5", "--json").out)
    assert found["sizes"] == [10, 50]
    assert found["predicted_error"] == pytest.approx(found["observed_error"], rel=0.2)
    assert [curves["beta"] for curves in found["pmp"]] == [1.5]
    assert is_png(tmp_path / "out/curves.png")


def test_curves_of_kernels_and_of_a_partly_labelled_gram_matrix(cli, data, tmp_path, monkeypatch):
    monkeypatch.setattr(style, "save", lambda figure, path: path)
    (X, y), known = data, np.arange(200) % 5 > 0
    np.save(tmp_path / "gram.npy", rbf_kernel(X, bandwidth=4))
    (tmp_path / "y.csv").write_text("label\n" + "\n".join(np.where(known, y.astype(str), "?")))
    options = "--labels", "y.csv", "--sizes", "5,20,80", "--betas", "0"
    assert "is it a Gram matrix?" in cli("curves", "gram.npy", *options).err

    given = json.loads(cli("curves", "gram.npy", *options, "--kernel=precomputed", "--json").out)
    several = "curves", "a.npz", *options, "--kernel=rbf:4,linear", "--no-standardize"
    found = json.loads(cli(*several, "--json").out)
    assert found["name"] == "rbf bandwidth 4, as given"
    assert found["kernels"][0]["pmp"][0]["name"] == "linear, centred, PMP beta 0"
    assert given["observed_error"] == pytest.approx(found["observed_error"])
    assert given["pmp"][0]["observed_error"] == pytest.approx(found["pmp"][0]["observed_error"])
    first, table = found["crossings"][0], cli(*several).out
    assert re.search(f"{first['before']} +{first['after']} +", table)
    assert found["best"]["observed"][-1].startswith("rbf")


@pytest.mark.parametrize(
    ("arrays", "options", "message"),
    [
        ({"X": np.full((50, 2), np.nan)}, [], "NaN"),
        ({"X": np.full((50, 2), np.inf)}, [], "infinity"),
        ({"X": np.empty((0, 2))}, [], "no rows"),
        ({"X": np.ones((50, 2, 2))}, [], "shape"),
        ({"y": np.arange(49) % 2}, [], "50 rows"),
        ({}, ["--ridge", "-1"], "ridge must be"),
        ({}, ["--betas", "-1"], "beta must be"),
        ({}, ["--sizes", "ten"], "--sizes takes numbers"),
    ],
)
def test_bad_input_gets_one_line(cli, tmp_path, arrays, options, message):
    np.savez(tmp_path / "bad.npz", **{"X": np.eye(50, 51), "y": np.arange(50) % 2} | arrays)
    outcome = cli("curves", "bad.npz", *options)
    assert (outcome.status, outcome.out) == (1, "")
    assert message in outcome.err
    assert "\n" not in outcome.err
