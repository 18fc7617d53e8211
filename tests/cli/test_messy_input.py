"""What the commands do with outliers, marks for no label, and labels that fit no rows."""

import json

import numpy as np
import pytest

from eigendecay import PMPClassifier

RNG = np.random.default_rng(0)
Y = np.arange(300) % 3
X = RNG.normal(size=(300, 8)) + 3 * np.eye(3, 8)[Y]
IDS = np.array([f"{n}.png" for n in range(300)])
FEW = np.where(np.arange(300) < 60, Y, -1)
QUICK = {"curves": ["--sizes", 10, "--betas", 1, "--repeats", 1]}


@pytest.mark.parametrize("command", ["fit", "forecast", "curves", "spectrum"])
def test_outliers_are_named_once_by_their_ids(cli, command):
    spoilt = X.copy()
    spoilt[[5, 200]] = -9999
    np.savez("a.npz", X=spoilt, y=np.where(FEW < 0, np.nan, FEW), ids=IDS)
    outcome = cli(command, "a.npz", *QUICK.get(command, ()))
    (warning,) = (line for line in outcome.err.splitlines() if "far from" in line)
    assert outcome.status == 0
    assert "a.npz has 2 rows far from" in warning
    assert warning.endswith("'5.png', '200.png'")


def test_those_of_a_second_file_are_counted_within_it(cli):
    np.savez("a.npz", X=X[:100], y=np.where(FEW < 0, np.nan, FEW)[:100])
    np.save("more.npy", np.insert(X[100:], 7, 1e6, axis=0))
    err = cli("fit", "a.npz", "--pool", "more.npy").err
    assert "more.npy has 1 row far from" in err
    assert "(counted from 0): '7'" in err


def test_spectrum_keeps_them_on_request(cli):
    np.save("a.npy", np.insert(X, 7, -9999, axis=0))
    default, kept = (
        json.loads(cli("spectrum", "a.npy", "--json", *flag).out)
        for flag in ([], ["--keep-outliers"])
    )
    assert (default["outliers"], kept["outliers"]) == ([7], [])
    assert default["nesum"] > 4 > 1.01 > kept["nesum"]


@pytest.mark.parametrize(
    ("value", "classes"), [("--missing-label=-1", [0, 1, 2]), ("--missing-label=", [-1, 0, 1, 2])]
)
def test_one_option_settles_a_doubtful_label_either_way(cli, value, classes):
    np.savez("a.npz", X=X, y=FEW)
    assert "--missing-label=-1" in cli("fit", "a.npz").err
    assert cli("fit", "a.npz", value).status == 0
    assert PMPClassifier.load("out/model.npz").classes_.tolist() == classes


def test_a_sheet_of_names_is_matched_by_order_only_on_request(cli, tmp_path):
    np.save("a.npy", X)
    lines = ["file,label", *(f"{name},{label}" for name, label in zip(IDS, Y, strict=True))]
    (tmp_path / "labels.csv").write_text("\n".join(lines))
    assert "--match order" in cli("fit", "a.npy", "--labels", "labels.csv").err
    outcome = cli("fit", "a.npy", "--labels", "labels.csv", "--match", "order")
    assert outcome.status == 0
    assert "order" in outcome.err
    assert "guessing" not in outcome.out + outcome.err


def test_fit_says_when_its_labels_teach_nothing(cli):
    np.savez("a.npz", X=X, y=RNG.permutation(Y))
    assert "no better than guessing" in cli("fit", "a.npz").out
    assert "no better than guessing" in cli("fit", "a.npz", "--json").err


def test_spectrum_says_which_files_have_collapsed(cli):
    line = np.outer(Y == 0, np.ones(8)) + 0.01 * RNG.normal(size=X.shape)
    np.save("healthy.npy", X)
    np.save("point.npy", 1 + 1e-4 * X)
    np.savez("line.npz", X=line, y=np.arange(300) % 2)
    np.savez("classes.npz", X=line, y=Y == 0)
    files = "healthy.npy", "point.npy", "line.npz", "classes.npz"
    records = json.loads(cli("spectrum", *files, "--json").out)
    assert [record["collapsed"] for record in records] == [False, True, True, False]
    (said,) = (line for line in cli("spectrum", *files[:2]).out.splitlines() if "collapsed" in line)
    assert said.startswith("point.npy has collapsed: the rows are nearly identical")
