"""From images or texts to a model that knows its encoder, and from there to predictions."""

import io
import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from eigendecay import PMPClassifier
from eigendecay.experiments.embedding.frozen import Frozen
from eigendecay.experiments.training import pretrain
from eigendecay.files.embeddings import read_embeddings
from pictures import class_folder, stripes, tiny_config, tiny_data
from sentences import sheet, text_encoder

pytestmark = pytest.mark.filterwarnings("ignore::eigendecay.experiments.monitor.CollapseWarning")
FIT = ("--beta", "1", "--ridge", "0.1", "--loss", "squared")


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("private")
    for seed, name in enumerate(("first", "second")):
        pretrain(tiny_data(16), tiny_config(epochs=1, seed=seed), folder / name, progress=False)
    return folder


@pytest.fixture
def run(cli, monkeypatch, tmp_path):
    """A command that must succeed, on a machine that has seen no encoder."""
    monkeypatch.setenv("EIGENDECAY_CACHE", str(tmp_path / "cache"))

    def call(*arguments):
        outcome = cli(*arguments)
        assert outcome.status == 0, outcome.err
        return outcome.out

    return call


def fit(file):
    data = read_embeddings(file)
    model = PMPClassifier(beta=1, ridge=0.1, loss="squared").fit(*data.labelled_rows())
    model.encoder_ = data.encoder
    model.save("model.npz")
    return model


@pytest.fixture
def model(run, runs, tmp_path):
    class_folder(tmp_path / "photos")
    run("embed", "photos", "--encoder", runs / "first", "--size", 12, "--out", "a.npz")
    return fit("a.npz")


def refused(outcome, *words):
    return outcome.status == 1 and not outcome.out and all(w in outcome.err for w in words)


def test_images_are_embedded_as_the_models_were(run, runs, model):
    run("fit", "a.npz", *FIT)
    expected = run("predict", "out", "a.npz", "--probabilities")
    assert run("predict", "out", "photos", "--probabilities") == expected
    header = json.loads(np.load("out/model.npz")["header"].tobytes())
    assert (header["encoder"]["name"], header["encoder"]["preprocessing"]["size"]) == ("first", 12)
    assert runs.name not in json.dumps(header)
    assert runs.name.encode() not in Path("a.npz").read_bytes()

    shutil.copy("photos/down/01.png", "photos/loose.png")
    Path("photos/labels.csv").write_text("file,label\nloose.png,down\n")
    table = pd.read_csv(io.StringIO(run("predict", "out", "photos"))).set_index("ids")
    assert table.probability["loose.png"] == pytest.approx(table.probability["down/01.png"], 1e-4)
    np.savez("pixels.npz", X=stripes(24)[0])
    pixels = pd.read_csv(io.StringIO(run("predict", "out", "pixels.npz")))
    assert pixels.prediction[1] == table.prediction["loose.png"]


def test_a_moved_encoder_is_known_by_its_weights(cli, run, runs, model):
    expected = run("predict", "model.npz", "a.npz")
    shutil.rmtree("cache")
    assert refused(cli("predict", "model.npz", "photos"), "'first'", "not found", "--encoder")
    shutil.copytree(runs / "first", "moved")
    assert run("predict", "model.npz", "photos", "--encoder", "moved") == expected
    wrong = cli("predict", "model.npz", "photos", "--encoder", runs / "second")
    assert refused(wrong, "'second'", "'first'")
    run("embed", "photos", "--encoder", "moved", "--size", 12, "--out", "b.npz")
    assert run("predict", "model.npz", "b.npz") == expected

    shutil.copytree("moved", "shipped/first")
    shutil.move("model.npz", "shipped")
    shutil.rmtree("cache")
    assert run("predict", "shipped", "photos") == expected


@pytest.mark.parametrize(
    ("name", "size", "words"),
    [("second", 12, ["'second'", "'first'"]), ("first", 8, ['"size": 8', '"size": 12'])],
)
def test_other_features_are_refused(name, size, words, cli, run, runs, model):
    run("embed", "photos", "--encoder", runs / name, "--size", size, "--out", "shards/2.npz")
    np.savez("shards/0.npz", X=np.load("a.npz")["X"])
    shutil.copy("a.npz", "shards/1.npz")
    assert refused(cli("predict", "model.npz", "shards/2.npz"), *words)
    assert refused(cli("fit", "a.npz", "--pool", "shards/2.npz"), *words)
    assert refused(cli("spectrum", "shards"), "1.npz", "2.npz", *words)


def test_copies_precision_and_files_without_a_record_are_accepted(run, runs, model):
    options = "--size", 12, "--copies", 2, "--precision", "bfloat16"
    run("embed", "photos", "--encoder", runs / "first", *options, "--out", "shards/1.npz")
    np.savez("shards/0.npz", X=np.load("a.npz")["X"])
    assert len(run("predict", "model.npz", "shards/0.npz").splitlines()) == 25
    assert len(run("predict", "model.npz", "shards").splitlines()) == 73


def test_a_version_1_file_gains_its_record_without_more_work(run, runs, model, monkeypatch):
    with zipfile.ZipFile("a.npz", "a") as archive:
        job = json.loads(archive.comment)["job"]
        archive.comment = json.dumps({"format_version": 1, "job": job}).encode()
    before = read_embeddings("a.npz")
    monkeypatch.delattr(Frozen, "features")
    run("embed", "photos", "--encoder", runs / "first", "--size", 12, "--out", "a.npz")
    after = read_embeddings("a.npz")
    assert (before.encoder, after.encoder) == (None, model.encoder_)
    np.testing.assert_array_equal(after.X, before.X)

    with zipfile.ZipFile("a.npz", "a") as archive:
        archive.comment = json.dumps({"format_version": 3, "job": job}).encode()
    with pytest.raises(ValueError, match=r"version 3.*upgrade"):
        read_embeddings("a.npz")


def test_a_models_record_is_not_trusted(cli, runs, model):
    shutil.rmtree("cache")
    own = model.encoder_
    for record, words in [
        (own | {"name": str(runs / "first")}, "not found"),
        (own | {"name": str(runs / "first"), "local": False}, "not found"),
        (own | {"weights": "../../x"}, "damaged"),
        (own | {"preprocessing": {"size": "12"}}, "damaged"),
        ({"note": "my own"}, "no record of its encoder"),
        (None, "no record of its encoder"),
    ]:
        model.encoder_ = record
        model.save("model.npz")
        assert refused(cli("predict", "model.npz", "photos"), words)


@pytest.mark.filterwarnings("ignore:.*read as white")
def test_16_bit_images_keep_the_models_white_level(cli, run, runs):
    for row, (pixels, label) in enumerate(zip(*stripes(12), strict=True)):
        Path(f"scans/{label}").mkdir(parents=True, exist_ok=True)
        scaled = pixels[..., 0].astype(np.uint16) * (16 if row else 1)
        Image.fromarray(scaled).save(f"scans/{label}/{row}.png")
    run("embed", "scans", "--encoder", runs / "first", "--out", "a.npz")
    fit("a.npz")
    Path("dim/0").mkdir(parents=True)
    shutil.copy("scans/0/0.png", "dim/0")
    alone, among = (
        pd.read_csv(io.StringIO(run("predict", "model.npz", f))) for f in ("dim", "a.npz")
    )
    assert alone.probability[0] == pytest.approx(among.probability[0], 1e-4)
    run("embed", "dim", "--encoder", runs / "first", "--out", "dim.npz")
    assert refused(cli("predict", "model.npz", "dim.npz"), '"white": 255', '"white": 4095')


@pytest.mark.filterwarnings("ignore:.*texts are empty")
def test_a_sheet_of_texts_becomes_predictions(cli, run, model, tmp_path):
    table = sheet().assign(title="a few other words, " + sheet().id)
    table.loc[20, "body"] = " "
    table.assign(label=table.label[:15]).to_csv("t.csv", index=False)
    assert refused(cli("predict", "model.npz", "t.csv"), "embeds only images")
    text_encoder(tmp_path / "tiny")
    run("embed", "t.csv", "--text-column", "body", "--encoder", "tiny", "--out", "t.npz")
    assert refused(cli("predict", "model.npz", "t.npz"), "'tiny'", "'first'")
    fit("t.npz")
    assert refused(cli("predict", "model.npz", "photos"), "embeds only texts")

    found = run("predict", "model.npz", "t.csv")
    assert found == run("predict", "model.npz", "t.npz")
    assert found.splitlines()[21] == "t20,,,"
    found = pd.read_csv(io.StringIO(found))
    assert list(found.ids) == list(table.id)
    assert (found.prediction == table.label)[15:].mean() > 0.8
    Path("new.txt").write_text(f"{table.body[1]}\n")
    assert run("predict", "model.npz", "new.txt").splitlines()[1].startswith("0,food,")
    pd.DataFrame(np.load("t.npz")["X"]).assign(id=table.id).to_csv("features.csv", index=False)
    exported = pd.read_csv(io.StringIO(run("predict", "model.npz", "features.csv")))
    assert list(exported.prediction.drop(20)) == list(found.prediction.dropna())


def test_features_are_predicted_without_torch(model):
    code = "import sys; sys.modules['torch'] = None; from eigendecay.cli import main; main()"
    command = [sys.executable, "-c", code, "predict", "model.npz", "a.npz"]
    assert len(subprocess.check_output(command).splitlines()) == 25


def test_a_version_1_model_takes_any_features_and_gives_no_novelty(run):
    stored = Path(__file__).parents[1] / "data" / "classifier-v1" / "linear.npz"
    np.save("x.npy", np.eye(PMPClassifier.load(stored).n_features_in_))
    assert run("predict", stored, "x.npy").startswith("row,prediction,probability\n")
