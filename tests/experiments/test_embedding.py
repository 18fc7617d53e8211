from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn

from eigendecay import PMP, Spectrum
from eigendecay.experiments.data.arrays import from_arrays
from eigendecay.experiments.data.images import Framing
from eigendecay.experiments.data.sources import load_images
from eigendecay.experiments.embedding import embed, features, plans
from eigendecay.experiments.embedding.frozen import Frozen
from eigendecay.experiments.encoders.networks import Encoder, build_encoder
from eigendecay.experiments.pmp_encoder import PMPEncoder
from eigendecay.files.embeddings import read_embeddings
from eigendecay.files.labels.missing import is_missing
from pictures import class_folder, stripes, tiny_config, write_folder

X, Y = stripes(30)


@pytest.fixture
def encoder():
    torch.manual_seed(0)
    return build_encoder(tiny_config(widths=(8, 12)), 8, [0.5] * 3, [0.2] * 3)


@pytest.fixture
def embedded_rows(monkeypatch):
    """Parts of 5 rows, and the list of all the rows that go through the encoder."""
    rows, original = [], Frozen.features
    monkeypatch.setattr(plans, "ROWS_IN_A_PART", 5)
    monkeypatch.setattr(
        Frozen,
        "features",
        lambda self, images, share: rows.extend(share) or original(self, images, share),
    )
    return rows


def test_a_frozen_encoder_is_frozen(encoder):
    before = deepcopy(encoder.state_dict())
    one, many = (features(from_arrays(X), encoder, batch_size=n) for n in (1, 30))
    np.testing.assert_allclose(one, many, atol=1e-6)
    torch.testing.assert_close(encoder.state_dict(), before, rtol=0, atol=0)
    assert encoder.training
    assert 0 < np.abs(features(from_arrays(X), encoder, precision="bfloat16") - one).max() < 0.02


def test_a_folder_and_an_npz_of_the_same_images_agree(encoder, embedded_rows, tmp_path):
    names = [f"{'abc'[k]}/{row:02}.png" for row, k in enumerate(Y)]
    np.savez(tmp_path / "images.npz", X=X, y=Y)
    assert embed(tmp_path / "images.npz", encoder, tmp_path / "a.npz") == (30, 12)
    embed(write_folder(tmp_path / "images", X, names), encoder, tmp_path / "b.npz")
    a, b = np.load(tmp_path / "a.npz"), np.load(tmp_path / "b.npz")
    order = np.argsort(names)
    np.testing.assert_allclose(a["X"][order], b["X"], atol=1e-6)
    np.testing.assert_allclose(
        a["X"], encoder.eval()(torch.tensor(X).permute(0, 3, 1, 2) / 255).detach(), atol=1e-6
    )
    assert (a["y"].tolist(), a["ids"].tolist()) == (Y.tolist(), list(range(30)))
    assert (b["y"].tolist(), b["ids"].tolist()) == (sorted("abc" * 10), sorted(names))
    assert {path.name for path in tmp_path.iterdir()} == {"images", "images.npz", "a.npz", "b.npz"}


def test_a_sample_keeps_its_labels_and_ids(encoder, tmp_path):
    embed(from_arrays(X, Y), encoder, tmp_path / "a.npz", limit=7)
    saved = np.load(tmp_path / "a.npz")
    assert saved["ids"].max() > 7
    np.testing.assert_array_equal(saved["y"], Y[saved["ids"]])
    np.testing.assert_allclose(saved["X"], features(from_arrays(X[saved["ids"]]), encoder))


def test_grey_and_colour_go_into_either_kind_of_encoder(encoder):
    grey, colour = from_arrays(X[..., :1]), from_arrays(X[..., [0, 0, 0]])
    for network in (encoder, build_encoder(tiny_config(), 8, [0.5], [0.2])):
        np.testing.assert_allclose(features(grey, network), features(colour, network), atol=1e-4)


def test_after_a_corrupt_image_only_the_rest_is_embedded(encoder, embedded_rows, tmp_path):
    folder, out = class_folder(tmp_path / "images"), tmp_path / "a.npz"
    names = load_images(folder).ids
    (folder / names[17]).write_bytes(b"")
    with pytest.raises(ValueError, match=names[17]):
        embed(folder, encoder, out)
    assert not out.exists()

    for row in (6, 17):  # One is mended, and one that was embedded already is replaced.
        Image.fromarray(X[row]).save(folder / names[row])
    embedded_rows.clear()
    embed(folder, encoder, out, batch_size=2)
    assert embedded_rows == [*range(5, 10), *range(15, 24)]
    np.testing.assert_allclose(np.load(out)["X"], features(load_images(folder), encoder), atol=1e-6)


def test_an_existing_file_is_kept_unless_it_may_be_replaced(encoder, embedded_rows, tmp_path):
    images, out = from_arrays(X), tmp_path / "a.npz"
    assert embed(images, encoder, out) == embed(images, encoder, out) == (30, 12)
    assert len(embedded_rows) == 30
    assert "y" not in np.load(out)
    stored = out.read_bytes()
    encoder.std *= 2
    with pytest.raises(ValueError, match="holds something else"):
        embed(images, encoder, out)
    assert out.read_bytes() == stored
    embed(images, encoder, out, overwrite=True)
    np.testing.assert_allclose(np.load(out)["X"], features(images, encoder), atol=1e-6)


@pytest.mark.parametrize("content", [b"", b"file,label", None])
def test_a_file_that_is_no_embedding_is_kept(content, encoder, tmp_path):
    np.savez(out := tmp_path / "a.npz", X=X)
    out.write_bytes(stored := out.read_bytes() if content is None else content)
    with pytest.raises(ValueError, match="pass --overwrite"):
        embed(from_arrays(X), encoder, out)
    assert (out.read_bytes(), list(tmp_path.iterdir())) == (stored, [out])


def test_a_file_that_appears_during_the_job_is_kept(encoder, tmp_path):
    encoder.register_forward_hook(lambda *_: np.savez(tmp_path / "a.npz", X=[1]))
    with pytest.raises(ValueError, match="pass --overwrite"):
        embed(from_arrays(X), encoder, tmp_path / "a.npz")
    assert np.load(tmp_path / "a.npz")["X"] == [1]


def test_what_a_kill_left_is_removed_and_nothing_else(encoder, tmp_path):
    out, scratch = tmp_path / "a.npz", tmp_path / "a.npz.partial"
    for own in ([], [], ["notes.txt"]):  # The first job has work to do, and the others have none.
        (scratch / f".{'b' * 24}.npy.eigendecay-scratch-{'0' * 12}").mkdir(parents=True)
        for name in (f"{'a' * 24}.npy", "lock", *own):
            (scratch / name).touch()
        embed(from_arrays(X), encoder, out)
        assert {path.name for path in scratch.glob("*")} == set(own)
        assert scratch.exists() == bool(own)


@pytest.mark.parametrize("missing", [None, np.nan, "unlabeled"])
def test_images_without_a_label_are_embedded_and_form_no_class(missing, encoder, tmp_path):
    embed(from_arrays(X[:4], [0, missing, 1, missing]), encoder, tmp_path / "a.npz")
    saved = np.load(tmp_path / "a.npz")
    assert (len(saved["X"]), is_missing(saved["y"]).tolist()) == (4, [False, True] * 2)


def test_copies_are_seeded_crops_and_flips_of_their_own_image(embedded_rows, tmp_path):
    ramps = np.zeros((6, 16, 16, 3), np.uint8)
    ramps[..., 0], ramps[..., 1] = np.arange(6)[:, None, None] * 40, np.arange(16) * 16
    pixels = Encoder(nn.Flatten(), Framing(8), [0] * 3, [1 / 255] * 3)
    images = from_arrays(ramps, np.arange(6))
    embed(images, pixels, tmp_path / "a.npz", copies=20)
    saved = np.load(tmp_path / "a.npz")
    views = saved["X"].reshape(120, 3, 8, 8)
    np.testing.assert_allclose(views[:, 0, 0, 0], 40 * saved["y"], atol=1e-3)
    slopes = views[:, 1, 0, -1] - views[:, 1, 0, 0]
    assert 0.35 < np.mean(slopes > 0) < 0.65
    assert np.abs(slopes).min() < 100 < 180 < np.abs(slopes).max()
    np.testing.assert_array_equal(saved["X"], features(images, pixels, copies=20, batch_size=50))
    assert not np.array_equal(saved["X"], features(images, pixels, copies=20, seed=1))


def test_features_that_are_not_finite_name_their_image():
    images = from_arrays(np.r_[X[:3], 0 * X[:1]])
    broken = Encoder(nn.Sequential(nn.Flatten(), nn.Threshold(0, torch.nan)), Framing(8), [0], [1])
    with pytest.raises(ValueError, match="features of image 3 are not finite"):
        features(images, broken, batch_size=2)


def test_pmp_encoder_is_the_fitted_map_and_gives_its_power_law(encoder):
    images = from_arrays(stripes(200)[0])
    plain = features(images, encoder)
    pmp = PMP(beta=1.5, base_rank=2).fit(plain)
    mapped = features(images, PMPEncoder(encoder, pmp))
    np.testing.assert_allclose(mapped, pmp.transform(plain), atol=1e-4)
    eigenvalues = Spectrum.from_features(mapped, standardize=False).eigenvalues[1:8]
    np.testing.assert_allclose(
        eigenvalues / eigenvalues[0], (2 / np.arange(2, 9)) ** 1.5, rtol=1e-3
    )


def test_pmp_encoders_map_is_saved_but_never_trained():
    pmp = PMP().fit(np.random.default_rng(0).normal(size=(20, 4)))
    model = PMPEncoder(nn.Linear(3, 4), pmp)
    with torch.autocast("cpu", torch.bfloat16):
        output = model(torch.ones(2, 3))
    output.sum().backward()
    assert output.dtype == torch.float32
    assert model.encoder.weight.grad.any()
    assert model.state_dict().keys() - dict(model.named_parameters()).keys() == {"mean", "matrix"}
    with pytest.raises(ValueError, match="fitted to 4 features, not 5"):
        PMPEncoder(nn.Linear(3, 5), pmp)(torch.ones(2, 3))


def test_only_an_images_first_copy_is_read_as_labelled(encoder, tmp_path):
    embed(from_arrays(X[:4], [0, 1, 1, 0]), encoder, tmp_path / "a.npz", copies=3)
    assert read_embeddings(tmp_path / "a.npz").labelled.tolist() == [True, False, False] * 4
    (tmp_path / "few.csv").write_text("id,label\n2,cat\n")
    labelled = read_embeddings(tmp_path / "a.npz", tmp_path / "few.csv").labelled
    assert np.flatnonzero(labelled).tolist() == [6]


def test_version_1_embeddings_open_whole():
    data = read_embeddings(Path(__file__).parents[1] / "data" / "embeddings-v1.npz")
    np.testing.assert_allclose(data.X, np.repeat([[0.0], [1.0]], 3, axis=1), atol=1e-6)
    assert (data.y.tolist(), data.ids["ids"].tolist()) == ([3, 5], ["0", "1"])


def test_version_2_embeddings_open_whole_and_their_encoder_is_still_known(tmp_path):
    stored = Path(__file__).parents[1] / "data"
    data = read_embeddings(stored / "embeddings-v2.npz")
    with pytest.warns(UserWarning, match="epochs"):
        embed(from_arrays(X[:2], [3, 5]), stored / "run-v1", tmp_path / "a.npz")
    again = read_embeddings(tmp_path / "a.npz")
    np.testing.assert_allclose(data.X, again.X, atol=1e-5)
    assert (data.y.tolist(), data.ids["ids"].tolist()) == ([3, 5], ["0", "1"])
    assert (data.encoder["name"], data.encoder) == ("run-v1", again.encoder)
