import json
from pathlib import Path

import numpy as np
import pytest

from eigendecay.experiments.runs import Run
from pictures import class_folder, stripes, write_folder

TINY = ["--size", 8, "--epochs", 2, "--projector-width", 16, "--set", "widths=[4, 8]"]


def test_pretrain_then_embed_then_spectrum(cli):
    class_folder(Path("photos"), size=12)
    Path("run.toml").write_text('method = "moco"\nepochs = 9\nqueue = 30\n')
    trained = cli(
        "pretrain", "photos", "--config", "run.toml", "--set", "views=mild", *TINY, "--json"
    )
    assert trained.status == 0, trained.err
    result = json.loads(trained.out)
    assert Path(result["run"]) == Path("runs/photos-moco-small")
    run = Run.load(result["run"])
    assert (run.config.epochs, run.config.queue, run.config.views) == (2, 30, "mild")
    assert result["accuracy"] == run.history[-1]["accuracy"]
    assert "epoch 2" in trained.err

    embedded = cli("embed", "photos", "--encoder", result["run"], "--json")
    assert json.loads(embedded.out) == {"out": "embeddings.npz", "rows": 24, "features": 8}
    assert np.load("embeddings.npz")["ids"][0] == "across/00.png"
    assert json.loads(cli("spectrum", "embeddings.npz", "--json").out)["rank"] > 1

    write_folder(Path("loose"), stripes(2, 20)[0], ["a.jpg", "b.png"])
    assert cli("embed", "loose", "--encoder", result["run"], "--out", "loose.npz").status == 0
    assert sorted(np.load("loose.npz")) == ["X", "ids"]


def test_images_without_labels_get_no_column_of_accuracy(cli):
    np.savez("images.npz", X=stripes()[0])
    header, _, *rows = cli("pretrain", "images.npz", *TINY).out.splitlines()
    assert header.endswith("projector NESum")
    assert [row.split()[0] for row in rows] == ["0", "1", "2"]


def test_a_repeated_command_prints_the_same_table_and_another_is_refused(cli):
    np.savez("images.npz", **dict(zip("Xy", stripes(), strict=True)))
    first, again = (cli("pretrain", "images.npz", *TINY) for _ in range(2))
    assert "probe accuracy" in first.out
    assert again.out == first.out
    refused = cli("pretrain", "images.npz", *TINY, "--seed", 1)
    assert refused.status == 1
    assert "holds a run with seed 0, not 1" in refused.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["pretrain", "nowhere"], "nowhere is not a file, a folder or one of"),
        (["pretrain", "images.npz", "--method", "dino"], "unknown method 'dino'"),
        (["pretrain", "images.npz", "--set", "rho"], "--set takes NAME=VALUE"),
        (["pretrain", "images.npz", "--config", "images.npz"], "images.npz is not TOML"),
        (["pretrain", "images.npz", "--device", "cuda:99"], "there is no device cuda:99"),
        (["pretrain", "images.npz", "--set", "mean=[0.5]"], "mean has 1 entries, for 3-channel"),
        (["embed", "images.npz", "--encoder", "x", "--out", "images.npz"], "is an input"),
        (["embed", "images.npz", "--encoder", "x", "--out", "a.csv"], "must end in .npz"),
        (["embed", "images.npz", "--encoder", "x", "--split", "test"], "has no split 'test'"),
    ],
)
def test_bad_input_is_one_line(arguments, message, cli):
    np.savez("images.npz", X=stripes(4)[0])
    outcome = cli(*arguments)
    assert (outcome.status, outcome.out) == (1, "")
    assert message in outcome.err
    assert "\n" not in outcome.err
