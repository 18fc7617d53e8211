"""What `fit` says about each class."""

import json

import numpy as np
import pytest
from matplotlib.text import Text
from sklearn.datasets import make_moons

from eigendecay.estimators.classifier.probe import Probe
from eigendecay.paper_figs import confusion, confusion_figure, selection, style

TRUTH = np.array(["rare", "usual"])[1 * (np.arange(1000) % 10 > 0)]
X = np.random.default_rng(0).normal(size=(1000, 6)) + 0.6 * (TRUTH == "rare")[:, None]


@pytest.fixture
def fit(cli, monkeypatch):
    monkeypatch.setattr(selection, "selection_figure", lambda *arguments: None)
    monkeypatch.setattr(confusion, "confusion_figure", lambda *arguments: None)
    monkeypatch.setattr(style, "save", lambda figure, path: path)

    def run(X, y, labels, *options):
        np.savez("x.npz", X=X, y=np.where(np.arange(len(y)) < labels, y.astype(str), ""))
        return cli("fit", "x.npz", *options)

    return run


def test_a_missed_class_shows_and_balancing_finds_it(fit):
    plain, balanced = (
        json.loads(fit(X, TRUTH, 200, "--json", *o).out) for o in ([], ["--balanced"])
    )
    assert plain["shares"] == pytest.approx([0.1, 0.9], abs=0.04)
    assert plain["recall"][0] < 0.5 < balanced["recall"][0]
    assert plain["balanced_accuracy"] == pytest.approx(np.mean(plain["recall"]))
    rare = {c["predicted"]: c["count"] for c in plain["confusion"] if c["label"] == "rare"}
    assert sum(rare.values()) == 20
    assert rare["rare"] / 20 == plain["recall"][0]
    text = fit(X, TRUTH, 200).out
    shown = ["rare", "20", f"{plain['shares'][0]:.1%}", f"{plain['recall'][0]:.0%}"]
    assert text.splitlines()[2].split() == shown
    assert "--balanced" in text
    assert "--propagate would add little or no accuracy" in text


def test_it_says_what_the_graph_would_add_and_keeps_none(fit):
    rows, y = make_moons(800, noise=0.05, random_state=0)
    rows = np.cos(rows @ np.random.default_rng(0).normal(size=(2, 30)) + np.arange(30))
    assert "--propagate would add about" in fit(rows, y, 12).out
    assert Probe.load("out/model.npz").selection_.graph_share == 0
    assert json.loads(fit(rows, y, 12, "--json", "--propagate").out)["propagate_gain"] is None


def test_one_label_per_class_has_no_recall(fit):
    report = json.loads(fit(X, TRUTH, 2, "--json").out)
    assert (report["recall"], report["balanced_accuracy"]) == ([None, None], None)
    text = fit(X, TRUTH, 2).out
    assert "is estimated only" in text
    assert "label more rows of 'rare', 'usual'" in text


def test_balanced_accuracy_says_which_classes_it_leaves_out(fit):
    y = np.where(np.arange(len(X)) == 1, "lone", TRUTH)
    assert "It leaves out 'lone'," in fit(X, y, 60).out
    assert (
        "over 2 of 3 classes"
        in confusion_figure(Probe.load("out/model.npz"), "x").axes[0].get_title()
    )
    assert "leaves out" not in fit(X, TRUTH, 60).out


def test_several_classes_for_a_row_are_refused(fit):
    outcome = fit(X, np.resize(["a", "b", "a;b"], len(X)), 12)
    assert outcome.status == 1
    assert "'a;b' looks like several classes" in outcome.err


@pytest.mark.parametrize(("classes", "each"), [(2, 1), (2, 6), (30, 3)])
def test_the_figure_counts_every_held_out_row_of_the_worst_classes(classes, each):
    y = np.array([f"$_{row % classes}" for row in range(classes * each)])
    model = Probe().fit(X[: len(y)], y)
    figure = confusion_figure(model, "x")
    figure.draw_without_rendering()
    if each == 1:
        assert any("No label" in text.get_text() for text in figure.findobj(Text))
        return
    axes = figure.axes[0]
    assert sum(int(text.get_text()) for text in axes.texts) == min(classes, 20) * each
    recalls = axes.images[0].get_array().diagonal()
    assert sorted(recalls) == sorted(model.selection_.recall)[:20]


@pytest.mark.parametrize("command", ["fit", "forecast"])
@pytest.mark.parametrize(
    ("label", "words"), [("", "no row has a label"), ("a", "every label is 'a'")]
)
def test_a_sheet_without_two_classes_is_named(cli, tmp_path, command, label, words):
    np.save("x.npy", X)
    (tmp_path / "sheet.csv").write_text(f"row,label\n3,{label}\n8,{label}\n")
    assert f"sheet.csv: {words}" in cli(command, "x.npy", "--labels", "sheet.csv").err
