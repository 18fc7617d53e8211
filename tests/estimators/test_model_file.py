import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from eigendecay.estimators.classifier.estimator import PMPClassifier

SAMPLES = Path(__file__).parents[1] / "data" / "classifier-v1"
CODES = np.arange(90) % 3
POOL = np.random.default_rng(0).normal(size=(90, 4)) + 3 * np.eye(4)[CODES]


@pytest.fixture
def path(tmp_path):
    PMPClassifier(propagate=True).fit(POOL[:9], CODES[:9], POOL).save(tmp_path / "model")
    return tmp_path / "model"


def rewrite(path, header=(), **changes):
    with np.load(path) as file:
        arrays = dict(file)
    text = json.dumps(json.loads(arrays["header"].tobytes()) | dict(header))
    arrays |= {"header": np.frombuffer(text.encode(), np.uint8), **changes}
    with path.open("wb") as file:
        np.savez(file, **{name: value for name, value in arrays.items() if value is not None})


@pytest.mark.parametrize("propagate", [False, True])
@pytest.mark.parametrize(
    "names",
    [
        np.array([-1, 2**62 + 1, 7]),
        np.array([3, 1, 2], np.uint8),
        np.array([True, False, True]),
        np.array(["007", "7", "naïve 猫"]),
        np.array(["-", "=1+1", "nan"], object),
    ],
)
def test_a_saved_model_is_the_same_model(tmp_path, propagate, names):
    table = pd.DataFrame(POOL, columns=["a", "b c", "é", "0"])
    model = PMPClassifier(ridge=np.float32(0.5), propagate=propagate)
    model.fit(table[:9], names[CODES[:9]], table, missing_label="").save(
        str(tmp_path / "model.npz")
    )
    loaded = PMPClassifier.load(tmp_path / "model.npz")
    np.testing.assert_array_equal(loaded.predict_proba(table), model.predict_proba(table))
    np.testing.assert_array_equal(loaded.novelty(table), model.novelty(table))
    assert vars(loaded).keys() == vars(model).keys()
    for name in vars(model).keys() - {"_fitted"}:
        np.testing.assert_array_equal(getattr(loaded, name), getattr(model, name))
    assert loaded.classes_.dtype == model.classes_.dtype


def test_the_encoder_is_kept_until_the_next_fit(path):
    model, encoder = PMPClassifier.load(path), {"name": "naïve", "mean": [0.5, 0.25]}
    model.encoder_ = encoder
    model.save(path)
    assert PMPClassifier.load(path).encoder_ == encoder
    assert model.fit(POOL[:9], CODES[:9]).encoder_ is None


def test_a_linear_model_holds_no_rows(tmp_path):
    PMPClassifier().fit(POOL[:9], CODES[:9], POOL).save(tmp_path / "model")
    with np.load(tmp_path / "model", allow_pickle=False) as file:
        shapes = {name: file[name].shape for name in file if name != "header"}
    assert shapes == {"coef": (3, 4), "intercept": (3,), "eigenvalues": (4,), "classes": (3,)} | {
        "class_shares": (3,),
        "novelty_mean": (4,),
        "novelty_scaling": (4,),
        "novelty_directions": (3, 2, 4),  # Fewer than a class has rows.
        "novelty_limits": (2,),
    }


@pytest.mark.parametrize("name", ["linear", "graph"])
def test_version_1_still_opens(name):
    expected = json.loads((SAMPLES / "expected.json").read_text())
    model = PMPClassifier.load(SAMPLES / f"{name}.npz")
    assert model.classes_.tolist() == ["ant", "bee", "cat"]
    assert model.encoder_ is model.selection_.accuracy_interval is None
    assert not model.has_novelty_
    with pytest.raises(ValueError, match=r"version 1.*fit it again"):
        model.novelty(expected["rows"])
    np.testing.assert_allclose(model.predict_proba(expected["rows"]), expected[name], atol=1e-5)


@pytest.mark.parametrize("name", ["linear", "graph"])
def test_version_2_still_opens(name):
    samples = SAMPLES.with_name("classifier-v2")
    expected = json.loads((samples / "expected.json").read_text())
    model, rows, own = PMPClassifier.load(samples / f"{name}.npz"), expected["rows"], expected[name]
    assert (model.class_weight, model.encoder_) == ({"bee": 2}, expected["encoder"])
    found = {"probabilities": model.predict_proba(rows), "novelty": model.novelty(rows)}
    found |= {"shares": model.class_shares_, "recall": model.selection_.recall}
    for key, value in (found | {"interval": model.selection_.accuracy_interval}).items():
        np.testing.assert_allclose(value, own[key], atol=1e-5)


def test_version_1_is_saved_again_whole(tmp_path):
    old = PMPClassifier.load(SAMPLES / "graph.npz")
    old.save(tmp_path / "new")
    new = PMPClassifier.load(tmp_path / "new")
    assert (new.selection_, new.class_shares_, new.has_novelty_) == (old.selection_, None, False)
    np.testing.assert_array_equal(new.coef_, old.coef_)


def test_damage_anywhere_is_an_error_or_harmless(path):
    whole, expected = path.read_bytes(), PMPClassifier.load(path).predict_proba(POOL)
    places = range(0, len(whole), len(whole) // 100)
    flipped = (whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :] for at in places)
    messages = []
    for damaged in [*flipped, *(whole[:at] for at in places[::10])]:
        path.write_bytes(damaged)
        try:
            model = PMPClassifier.load(path)
        except ValueError as error:
            messages.append(str(error))
        else:
            np.testing.assert_array_equal(model.predict_proba(POOL), expected)
    assert len(messages) > 90
    assert all(message.startswith(f"{path}: cut off, damaged") for message in messages)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"header": {"version": 3}}, "version 3.*upgrade"),
        ({"header": {"encoder": "dinov2"}}, "not an eigendecay model"),
        ({"header": {"format": "other"}}, "not an eigendecay model"),
        ({"coef": np.zeros((3, 5))}, "coef is not a finite array of shape"),
        ({"intercept": np.full(3, np.nan)}, "intercept is not a finite"),
        ({"novelty_limits": None}, "novelty_limits"),
        ({"graph_logits": None}, "graph_logits"),
        ({"classes": np.array([{}, {}, {}])}, "Python objects"),
    ],
)
def test_a_wrong_file_is_named(path, changes, message):
    rewrite(path, **changes)
    with pytest.raises(ValueError, match=message):
        PMPClassifier.load(path)


def test_embeddings_are_not_a_model(tmp_path):
    np.savez(tmp_path / "rows.npz", X=POOL)
    with pytest.raises(ValueError, match="not an eigendecay model"):
        PMPClassifier.load(tmp_path / "rows.npz")


def test_a_missing_file_is_not_called_damaged(tmp_path):
    with pytest.raises(FileNotFoundError):
        PMPClassifier.load(tmp_path / "absent.npz")


def test_a_failed_save_keeps_the_old_file(path, monkeypatch):
    def full_disk(file, **arrays):
        file.write(b"PK")
        raise OSError("no space")

    before = path.read_bytes()
    monkeypatch.setattr(np, "savez", full_disk)
    with pytest.raises(OSError, match="no space"):
        PMPClassifier.load(path).save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]
