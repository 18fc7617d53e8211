"""No command loses a user's file, and each can be repeated over its own output."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

from eigendecay.estimators.classifier.probe import Probe
from eigendecay.experiments import study
from eigendecay.experiments.result import Result, recorded
from eigendecay.paper_figs import draw

TRUTH = np.arange(30) % 2
X = np.random.default_rng(0).normal(size=(30, 4)) + 4 * TRUTH[:, None]
Y = np.array(["cat", "猫"])[TRUTH]
PREDICT = ("predict", "m.npz", "x.npz", "--out", "p.csv")


@pytest.fixture(autouse=True)
def inputs(cli, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("EIGENDECAY_CACHE", str(tmp_path_factory.mktemp("cache")))
    np.savez("x.npz", X=X, y=Y)
    Probe(None, 1.0, "squared").fit(X, Y).save("m.npz")


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def assert_refused(cli, command, cause):
    before, outcome = files(), cli(*command)
    assert (outcome.status, outcome.out) == (1, "")
    assert cause in outcome.err and "\n" not in outcome.err
    assert files() == before


@pytest.mark.parametrize(
    ("command", "theirs"),
    [
        ("demo", "out/forecast.png"),
        ("spectrum absent.npy --format svg", "out/spectrum.svg"),
        ("curves absent.npy --format png --format PDF", "out/curves.pdf"),
        ("forecast absent.npy --out v1.2/", "v1.2/forecast.png"),
        ("regions absent.npz", "out/regions.png"),
        ("fit absent.npy --out v1.2/", "v1.2/model.npz"),
        ("fit absent.npy --out a.npz", "a-selection.png"),
        ("predict m.npz x.npz --out v1.2/", "v1.2/predictions.csv"),
        ("embed absent --encoder absent --out v1.2/", "v1.2/embeddings.npz"),
        ("run table1 --scale smoke", "out/table1-smoke.json"),
        ("run table1 --scale smoke", "out/table1_few_labels-smoke.csv"),
        ("figures fig2 fig5", "out/fig5_crossing.pdf"),
    ],
)
def test_a_users_file_stops_a_command_before_any_work(cli, command, theirs):
    Path(theirs).parent.mkdir(exist_ok=True)
    Path(theirs).write_text("file,label\n")
    assert_refused(cli, command.split(), f"{theirs} is not an unedited output")


def test_fit_replaces_a_model_but_no_other_archive(cli):
    shutil.copy("x.npz", "photos.npz")
    assert_refused(cli, ["fit", "x.npz", "--out", "photos.npz"], "--overwrite")
    report = json.loads(cli("fit", "x.npz", "--out", "m.npz", "--format", "svg", "--json").out)
    assert report["figure"] == "m-selection.svg"
    assert "<svg" in Path(report["figure"]).read_text("utf-8")


def test_figures_are_replaced_until_they_are_edited(cli):
    command = ["spectrum", "x.npz", "--format", "pdf"]
    assert cli(*command).status == cli(*command, "--no-standardize").status == 0
    with Path("out/spectrum.pdf").open("ab") as file:
        file.write(b"% an annotation\n")
    assert_refused(cli, command, "--overwrite")
    assert cli(*command, "--overwrite").status == 0
    assert b"annotation" not in Path("out/spectrum.pdf").read_bytes()


def test_a_users_own_plot_is_kept(cli):
    Figure().savefig("spectrum.png", dpi=150)
    assert_refused(cli, ["spectrum", "x.npz", "--out", "."], "--overwrite")


def test_predictions_are_replaced_by_other_predictions(cli):
    assert cli(*PREDICT).status == cli(*PREDICT, "--probabilities").status == 0
    assert "p(cat)" in Path("p.csv").read_text("utf-8")


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("28,cat", "28,猫"),
        lambda text: text.replace("\n", ",checked\n"),
        lambda text: text + "30,cat,1\n",
        lambda text: text[: text.index("29,")],
    ],
    ids=["corrected", "new column", "new row", "deleted row"],
)
def test_edited_predictions_are_kept(cli, change):
    cli(*PREDICT)
    written = Path("p.csv").read_text("utf-8")
    Path("p.csv").write_text(change(written), "utf-8")
    assert_refused(cli, PREDICT, "--overwrite")
    assert cli(*PREDICT, "--overwrite").status == 0
    assert Path("p.csv").read_text("utf-8") == written


def test_without_receipts_only_equal_predictions_are_replaced(cli, monkeypatch):
    monkeypatch.setenv("EIGENDECAY_CACHE", "x.npz")  # Nothing can be kept under a file.
    assert cli(*PREDICT).status == cli(*PREDICT).status == 0
    assert_refused(cli, [*PREDICT, "--probabilities"], "--overwrite")


def test_a_study_is_repeated_until_its_table_is_edited(cli, monkeypatch):
    result, table = Result.load(recorded()["table3"]), Path("out/table3_vit.csv")
    monkeypatch.setattr(study, "run_study", lambda *arguments: result)
    monkeypatch.setattr(draw, "save", lambda figure, path: path)
    assert cli("run", "table3").status == 0
    monkeypatch.setenv("EIGENDECAY_CACHE", "elsewhere")
    assert cli("run", "table3").status == 0
    table.write_bytes(table.read_bytes() + b"mine,LP,1%,test,top-1,50,,1\r\n")
    assert_refused(cli, ["run", "table3"], "--overwrite")
    assert_refused(cli, ["figures", "table3"], "--overwrite")


def test_an_empty_file_is_replaced_and_a_read_only_one_is_not(cli):
    Path("p.csv").touch()
    assert cli(*PREDICT).status == 0
    Path("p.csv").chmod(0o444)
    assert_refused(cli, PREDICT, "read-only")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("fit x.npz --out link.npz", "is an input"),
        ("fit shards --out shards/1.npz", "is an input"),
        ("embed absent --encoder m.npz --out m.npz", "is an input"),
        ("spectrum x.npz --out m.npz", "is a file, not a folder"),
        ("spectrum x.npz", "not a regular file"),
    ],
)
def test_overwrite_has_limits(cli, command, cause):
    Path("link.npz").symlink_to("x.npz")
    Path("out/spectrum.png").mkdir(parents=True)
    Path("shards").mkdir()
    shutil.copy("x.npz", "shards/1.npz")
    assert_refused(cli, [*command.split(), "--overwrite"], cause)
