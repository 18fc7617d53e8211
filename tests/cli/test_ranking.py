"""``spectrum`` on several files says which to pick."""

import json
from pathlib import Path

import numpy as np
import pytest

Y = np.arange(400) % 5
IDS = np.array([f"row{i}" for i in range(400)])


def save(name, signal, clusters=Y, rows=slice(None), offset=0, **more):
    rng = np.random.default_rng(0)
    X = signal * rng.normal(size=(5, 24))[clusters] + rng.normal(size=(400, 24)) + offset
    np.savez(name, X=X[rows], ids=IDS[rows], **more)


@pytest.fixture
def ranked(cli):
    """Without labels, the clusters of other.npz look best. Only those of ours.npz are classes."""
    save("ours.npz", 0.7, y=Y)
    save("other.npz", 2, np.random.default_rng(1).permutation(Y), y=Y)
    return lambda *arguments: json.loads(cli("spectrum", *arguments, "--json").out)


def column(records, key):
    return [record[key] for record in records]


def test_stored_labels_count_unless_they_are_ignored(ranked):
    found = ranked("other.npz", "ours.npz")
    assert column(found, "file") == ["other.npz", "ours.npz"]
    assert (column(found, "place"), column(found, "labels")) == ([2, 1], [400, 400])
    assert (column(found, "chance"), found[0]["tied"]) == ([pytest.approx(0.01), None], False)
    found = ranked("other.npz", "ours.npz", "--ignore-labels")
    assert (column(found, "place"), found[0]["labels"]) == ([1, 2], 0)


def test_a_sheet_is_joined_by_id_to_each_file(ranked, cli):
    save("ours.npz", 0.7, rows=slice(None, None, -1))
    Path("few.csv").write_text("ids,label\n" + "".join(f"row{i},c{Y[i]}\n" for i in range(25)))
    found = ranked("other.npz", "ours.npz", "--labels", "few.csv")
    assert (column(found, "place"), found[0]["labels"]) == ([2, 1], 25)
    Path("few.csv").write_text("ids,label\nrow1,a\nrow2,a\n")
    assert "two classes" in cli("spectrum", "other.npz", "ours.npz", "--labels", "few.csv").err


@pytest.mark.filterwarnings("default")
@pytest.mark.parametrize("stored", [{}, {"y": np.where(np.arange(400) < 20, Y, -1)}])
def test_absent_or_unclear_labels_in_one_file_are_no_error(ranked, cli, stored):
    save("ours.npz", 0.7, **stored)
    outcome = cli("spectrum", "other.npz", "ours.npz")
    assert outcome.status == 0
    assert "400 rows of each file, with no labels" in outcome.out
    assert "the ranking uses no labels" in outcome.err


def test_a_collapsed_file_has_no_place(ranked, cli):
    save("flat.npz", 3, offset=99, y=Y)
    found = ranked("flat.npz", "ours.npz", "other.npz")
    assert (column(found, "place"), found[0]["unranked"]) == ([None, 1, 2], "collapsed")
    assert "Pick 'ours.npz'" in cli("spectrum", "flat.npz", "ours.npz", "other.npz").out
    assert "Only 'ours.npz' can be ranked" in cli("spectrum", "flat.npz", "ours.npz").out
