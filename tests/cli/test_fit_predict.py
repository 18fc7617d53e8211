"""From a user's files to a model, and from there to predictions."""

import json

import numpy as np
import pandas as pd
import pytest

from eigendecay.estimators.classifier.estimator import PMPClassifier
from eigendecay.paper_figs import confusion, selection, style

CLASSES = np.array(["=1+1", "café", "$x_"])
TRUTH = np.arange(90) % 3
CENTRES = np.tile(8 * np.eye(3), 4)
X = (np.random.default_rng(0).normal(size=(90, 12)) + CENTRES[TRUTH]).astype(np.float32)
IDS = [f"{row:03}" for row in range(90)]
LABELS = np.where(np.arange(90) < 12, CLASSES[TRUTH], "")
FEATURES = pd.DataFrame(X).add_prefix("f")
FRAME = FEATURES.assign(id=IDS, label=LABELS)


@pytest.fixture
def undrawn(monkeypatch):
    """Drawing takes longer than all the rest, so one test does it."""
    monkeypatch.setattr(selection, "selection_figure", lambda *arguments: None)
    monkeypatch.setattr(confusion, "confusion_figure", lambda *arguments: None)
    monkeypatch.setattr(style, "save", lambda figure, path: path)


@pytest.fixture
def fitted(cli, undrawn):
    FRAME.to_csv("x.csv", index=False)
    assert cli("fit", "x.csv").status == 0


def refused(outcome, cause):
    return outcome.status == 1 and cause in outcome.err.splitlines()[-1] and not outcome.out


def test_a_spreadsheet_of_labels_becomes_predictions(cli, tmp_path):
    np.savez("$x_$.npz", X=X, ids=IDS)
    FRAME[["id", "label"]][11::-1].to_csv("labels.csv", index=False)
    report = json.loads(cli("fit", "$x_$.npz", "--labels", "labels.csv", "--json").out)
    direct = PMPClassifier().fit(X[:12], LABELS[:12], X_unlabeled=X)
    assert (report["beta"], report["loss"]) == (direct.beta_, direct.loss_)
    assert (report["labelled"], report["pool"]) == (12, 90)
    for figure in ("figure", "confusion_figure"):
        assert (tmp_path / report[figure]).read_bytes().startswith(b"\x89PNG")

    assert cli("predict", "out", "$x_$.npz", "--probabilities", "--out", "p.csv").status == 0
    assert (tmp_path / "p.csv").read_text("utf-8").startswith("\ufeffids,prediction,probability,")
    table = pd.read_csv("p.csv", dtype={"ids": str})
    assert table.ids.tolist() == IDS
    assert table.prediction.tolist() == ["'=1+1", "café", "$x_"] * 30
    chances = table[[f"p({label})" for label in direct.classes_]]
    np.testing.assert_allclose(chances, direct.predict_proba(X), atol=1e-5)
    np.testing.assert_array_equal(table.probability, chances.max(axis=1))
    assert table.columns[-1] == "novelty"
    np.testing.assert_allclose(table.novelty, direct.novelty(X), atol=1e-5)


def test_ids_and_their_heading_stay_text(cli, fitted):
    FEATURES[:3].assign(**{"@name": ["=A1", "+A1", "-A1"]}).to_csv("new.csv", index=False)
    lines = cli("predict", "out", "new.csv").out.splitlines()
    assert [line.split(",")[0] for line in lines] == ["'@name", "'=A1", "'+A1", "'-A1"]
    assert lines[1].split(",")[1] == "'=1+1"


def test_labels_that_could_not_train_do_not_stop_a_prediction(cli, fitted):
    np.savez("one-hot.npz", X=X, y=np.eye(3)[TRUTH])
    assert len(cli("predict", "out", "one-hot.npz").out.splitlines()) == 91
    assert json.loads(cli("spectrum", "one-hot.npz", "--json").out)["rows"] == 90


def test_a_pool_file_counts_as_unlabelled_rows(cli, fitted):
    FRAME[:40].to_csv("some.csv")
    FEATURES[40:].iloc[:, ::-1].to_parquet("pool.parquet")
    assert cli("fit", "some.csv", "--pool", "pool.parquet", "--out", "m.npz").status == 0
    assert cli("predict", "m.npz", "x.csv").out == cli("predict", "out", "x.csv").out


@pytest.mark.parametrize("propagate", [False, True])
def test_options_reach_the_classifier(cli, undrawn, propagate):
    np.save("x.npy", X[:12])
    np.save("y.npy", TRUTH[:12] - 1)
    np.save("pool.npy", X[12:])
    options = ["--beta", 0.5, "--ridge", 2, "--loss", "squared", *["--propagate"] * propagate]
    assert "0.5" in cli("fit", "x.npy", "--labels", "y.npy", "--pool", "pool.npy", *options).out
    direct = PMPClassifier(0.5, 2.0, "squared", propagate).fit(X[:12], TRUTH[:12] - 1, X[12:])
    cli("predict", "out/model.npz", "pool.npy", "--out", "p.tsv")
    table = pd.read_csv("p.tsv", sep="\t")
    assert table.row.tolist() == list(range(78))
    assert table.prediction.tolist() == (TRUTH[12:] - 1).tolist()
    np.testing.assert_allclose(table.probability, direct.predict_proba(X[12:]).max(1), atol=1e-5)


def test_columns_are_matched_by_name(cli, fitted):
    FRAME[FRAME.columns[::-1]].to_csv("reversed.csv", index=False)
    FRAME.assign(batch=TRUTH)[:1].to_csv("one.csv", index=False)
    expected = cli("predict", "out", "x.csv").out
    assert cli("predict", "out", "reversed.csv").out == expected
    first = expected.splitlines()[1].replace("000,", "000,0,")
    assert cli("predict", "out", "one.csv").out.splitlines()[1] == first


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (FEATURES.drop(columns="f3"), "has 11 features, but the model has 12"),
        (FEATURES.assign(f12=0.5), "has 13 features, but the model has 12"),
        (FEATURES.rename(columns={"f3": "f99"}), "lacks the feature columns 'f3'"),
    ],
)
def test_other_columns_are_refused(cli, fitted, frame, cause):
    frame.to_csv("new.csv")
    assert refused(cli("predict", "out", "new.csv"), cause)


def test_columns_sorted_as_text_are_not_matched_to_an_array(cli, undrawn):
    np.savez("x.npz", X=X, y=LABELS)
    FRAME.sort_index(axis=1).to_csv("sorted.csv")
    for trained, new in [("x.npz", "sorted.csv"), ("sorted.csv", "x.npz")]:
        assert cli("fit", trained).status == 0
        assert refused(cli("predict", "out", new), "out of order")


def test_no_input_is_overwritten(cli, fitted, tmp_path):
    np.savez("model.npz", X=X, y=LABELS)
    (tmp_path / "link.csv").symlink_to("x.csv")
    (tmp_path / "model.csv").symlink_to("out/model.npz")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    for command in [
        "fit model.npz --out .",
        "fit x.csv --pool model.npz --out out/../model.npz",
        "fit model.npz --labels x.csv --out x.csv",
        "predict out link.csv --out x.csv",
        "predict out x.csv --out model.csv",
    ]:
        assert refused(cli(*command.split()), "would be overwritten")
    assert before == {path: path.read_bytes() for path in tmp_path.rglob("*.*")}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("fit narrow.npy", "no row has a label"),
        ("fit x.csv --pool narrow.npy", "narrow.npy: has 5 features, but x.csv has 12"),
        ("fit x.csv --beta -1", "beta"),
        ("fit x.csv --ridge much", "--ridge"),
        ("fit x.csv --loss hinge", "loss"),
        ("fit one.csv", "class"),
        ("predict x.csv out/model.npz", "x.csv"),
        ("predict cut.npz x.csv", "cut.npz"),
        ("predict out x.csv --out p.xlsx", ".csv or .tsv"),
    ],
)
def test_bad_input_gets_one_line(cli, fitted, tmp_path, command, cause):
    np.save("narrow.npy", X[:, :5])
    FRAME.assign(label="cat").to_csv("one.csv")
    model = (tmp_path / "out/model.npz").read_bytes()
    (tmp_path / "cut.npz").write_bytes(model[:-100])
    assert refused(cli(*command.split()), cause)
    assert (tmp_path / "out/model.npz").read_bytes() == model
