"""Every command gives one result from files that other programs wrote."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from eigendecay.files.embeddings import read_embeddings
from eigendecay.paper_figs import curves, outlook, selection, spectra, style

SAMPLES = Path(__file__).parent / "samples"
PLAIN = SAMPLES / "plain.npz"
TABLES = sorted(p.name for p in SAMPLES.glob("*.*") if p.suffix not in (".py", ".npz"))
CURVES = ("--sizes", 10, "--betas", "", "--repeats", 2)


def source(name):
    return [PLAIN, SAMPLES / name] if name.startswith("labels") else [SAMPLES / name]


@pytest.mark.parametrize("name", TABLES)
def test_a_sample_reads_as_the_plain_arrays(name):
    data, plain = read_embeddings(*source(name)), np.load(PLAIN)
    np.testing.assert_allclose(data.X, plain["X"], rtol=1e-7, atol=1e-8)
    assert data.y.tolist() == plain["y"].tolist()
    assert data.labelled.tolist() == [True] * 45 + [False] * 15
    assert plain["ids"].tolist() in [ids.tolist() for ids in data.ids.values()]


@pytest.fixture
def results(cli, monkeypatch):
    """What the five commands find in a file. Drawing is slow, and is left out."""
    figures = {curves: "curves", outlook: "forecast", selection: "selection", spectra: "spectra"}
    for module, name in figures.items():
        monkeypatch.setattr(module, f"{name}_figure", lambda *arguments, **options: None)
    monkeypatch.setattr(style, "save", lambda figure, path: path)

    def call(file, labels=None):
        given = [file, "--labels", labels] if labels else [file]
        fit = json.loads(cli("fit", *given, "--json").out)
        table = pd.read_csv(io.StringIO(cli("predict", "out", file).out), keep_default_na=False)
        numbers = [
            json.loads(cli("spectrum", file, "--json").out)["eigenvalues"],
            json.loads(cli("curves", *given, *CURVES, "--json").out)["observed_error"],
            json.loads(cli("forecast", *given, "--sizes", 100, "--json").out)["accuracy"],
            table.probability,
        ]
        return fit["classes"], table.prediction.tolist(), np.concatenate(numbers)

    return call


def test_the_commands_agree_across_writers(results):
    classes, predictions, numbers = results(PLAIN)
    assert classes == ["$x_", "007", "=1+1", "NA", "café"]
    assert predictions == ["NA", "café", "007", "'=1+1", "$x_"] * 12
    for name in ("r-csv2.csv", "datasets.parquet", "polars.xlsx", "labels-polars.xlsx"):
        found = results(*source(name))
        assert found[:2] == (classes, predictions)
        np.testing.assert_allclose(found[2], numbers, rtol=1e-9)


@pytest.mark.parametrize("command", ["spectrum", "curves", "fit", "forecast"])
def test_a_command_gives_one_line_for_a_bad_file(cli, command):
    Path("x.csv").write_text("a,b,label\n0.5,1.5,x\n2.5,inf,y\n")
    outcome = cli(command, "x.csv")
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (1, "", 0)
    assert outcome.err.startswith("error: x.csv: line 3, column 'b' has 'inf'")
