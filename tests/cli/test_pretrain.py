import json
from pathlib import Path

import numpy as np
import pytest

from eigendecay.experiments.runs import Run
from eigendecay.paper_figs import history_figure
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
    assert (run.folder / "history.png").read_bytes().startswith(b"\x89PNG")

    embedded = cli("embed", "photos", "--encoder", result["run"], "--json")
    assert json.loads(embedded.out) == {"out": "embeddings.npz", "rows": 24, "features": 8}
    assert np.load("embeddings.npz")["ids"][0] == "across/00.png"
    assert json.loads(cli("spectrum", "embeddings.npz", "--json").out)["rank"] > 1

    write_folder(Path("loose"), stripes(2, 20)[0], ["a.jpg", "b.png"])
    assert cli("embed", "loose", "--encoder", result["run"], "--out", "loose.npz").status == 0
    assert sorted(np.load("loose.npz")) == ["X", "ids"]


def test_a_timm_transformer_trains_and_embeds(cli):
    np.savez("images.npz", X=stripes(8)[0])
    vit = ["--encoder", "timm/test_vit3", "--set", "patch_size=4", "--method", "vicreg"]
    trained = cli("pretrain", "images.npz", *vit, "--epochs", 1, "--projector-width", 8)
    assert trained.status == 0, trained.err
    embed = ["embed", "images.npz", "--encoder", "runs/images-vicreg-timm-test_vit3"]
    assert json.loads(cli(*embed, "--json").out)["features"] == 96
    assert (
        "cannot take images of shape (2, 3, 16, 16)"
        in cli(*embed, "--size", 16, "--out", "b.npz").err
    )


def test_a_users_own_picture_is_not_replaced_by_the_history(cli):
    Path("run").mkdir()
    Path("run/history.svg").write_text("mine")
    command = ["pretrain", "gratings", *TINY, "--epochs", 0, "--out", "run", "--format", "svg"]
    assert "pass --overwrite" in cli(*command).err
    assert Path("run/history.svg").read_text() == "mine"
    assert cli(*command, "--overwrite").status == 0
    assert "<svg" in Path("run/history.svg").read_text()


def test_the_history_figure_shows_the_records():
    def part(*values):
        return {"nesum": sum(values) / (values[0] or 1), "eigenvalues": values}

    first = {"epoch": 0, "encoder": part(0, 0), "projector": part(1, 0), "accuracy": 0.25}
    last = {"epoch": 2, "encoder": part(4, 2), "projector": part(1, 1), "accuracy": 0.5, "loss": 1}
    figure = history_figure([first, {"epoch": 1, "loss": 3}, last])
    drawn = [[line.get_ydata().tolist() for line in ax.lines] for ax in figure.axes]
    assert drawn == [[[3, 1]], [[0, 1.5], [1, 2]], [[], [1, 0.5]], [[25, 50]]]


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
        (["pretrain", "images.npz", "--encoder", "timm/resnet81"], "timm has no 'resnet81': did"),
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
