"""Each tutorial runs as printed, on small stand-ins for the images and the encoder."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import transformers

from eigendecay import Spectrum
from eigendecay.experiments.runs import Run
from pictures import stripes, write_folder

TUTORIALS = Path(__file__).parents[1] / "docs" / "tutorials"
STEP = r"```(sh|python)\n(.*?)```(?:\s*```text\n(.*?)```)?"
NUMBER = r"\d+(?:,\d{3})*(?:\.\d+)?"

# The real command, held at the end of epoch 4 so that the kill comes in time on any machine.
HELD_COMMAND = """
import functools, time
from eigendecay.cli import main
from eigendecay.experiments import training

hold = lambda epoch, encoder: time.sleep(120 * (epoch == 4))
training.pretrain = functools.partial(training.pretrain, callback=hold)
main()
"""


def wording(text):
    return re.sub(NUMBER, "#", text).split()


def numbers(text):
    return [float(number.replace(",", "")) for number in re.findall(NUMBER, text)]


class Reader:
    """Follows a page block by block, and holds each block of output against what was printed."""

    def __init__(self, cli, capsys):
        self.cli, self.capsys = cli, capsys
        self.names, self.printed, self.notes = {}, [], ""

    def follow(self, page, swaps=()):
        text = (TUTORIALS / page).read_text("utf-8")
        for old, new in swaps:
            assert old in text
            text = text.replace(old, new)
        steps = re.findall(STEP, text, re.DOTALL)
        assert 2 * (len(steps) + sum(bool(shown) for *_, shown in steps)) == text.count("```")
        for kind, code, shown in steps:
            self.printed.append(getattr(self, kind)(code))
            if shown:
                self.compare(kind, shown)

    def python(self, code):
        exec(code, self.names)
        return self.capsys.readouterr().out

    def sh(self, script):
        """Plain calls of eigendecay run in this process, which has paid for the imports."""
        first, _, rest = script.partition("\n")
        if first.startswith("eigendecay ") and not first.endswith("&"):
            outcome = self.cli(*shlex.split(first)[1:])
            assert outcome.status == 0, outcome.err
            self.notes += outcome.err
            return outcome.out + self.sh(rest)
        command = ["bash", "-ec", script]
        return subprocess.check_output(command, text=True, timeout=100) if script else ""

    def compare(self, kind, shown):
        """Python's output must match in full. Of a command's, the first line's wording must."""
        printed = self.printed[-1]
        if kind == "python":
            assert wording(printed) == wording(shown)
            assert numbers(printed) == pytest.approx(numbers(shown), rel=0.01, abs=1e-4)
        else:
            heading = shown.removeprefix("...\n").splitlines()[0]
            assert wording(heading) in map(wording, printed.splitlines())


@pytest.fixture
def reader(cli, capsys):
    return Reader(cli, capsys)


def is_png(name):
    return Path(name).read_bytes().startswith(b"\x89PNG")


def test_theory(reader):
    reader.follow("theory.md")
    assert reader.printed[0].count("Refuted") == reader.printed[0].count("Held on") == 2
    predicted, observed = reader.names["predicted"], reader.names["observed"]
    assert predicted.error == pytest.approx(observed.error, rel=0.15)
    assert len(reader.names["axes"].get_legend().get_texts()) == 2
    assert is_png("own-curve.png")
    size = reader.names["report"].counterexample["size"]
    assert np.argmin(reader.names["error"]([size - 1, size, size + 1])) == 1


def test_few_labels(reader):
    rng = np.random.default_rng(0)
    classes, y = np.array(["cat", "=1+1", "$x_"]), np.maximum(np.arange(210) % 7 - 3, 0) % 3
    pixels = 80 + 60 * np.eye(3)[y, None, None] + rng.normal(0, 20, (210, 8, 8, 3))
    names = [f"IMG_{row:04}.png" for row in range(210)]
    write_folder(Path("photos"), pixels.clip(0, 255).astype(np.uint8), names)
    truth, run = dict(zip(names, classes[y], strict=True)), reader.cli

    def run_and_label(*arguments):
        outcome = run(*arguments)
        if arguments[0] == "suggest":
            newest = max(Path("out").glob("labels-?.csv"))
            sheet = pd.read_csv(newest)
            sheet.assign(label=sheet.ids.map(truth)).to_csv(newest, index=False)
        return outcome

    reader.cli = run_and_label

    torch.manual_seed(0)
    tiny = transformers.Dinov2Config(hidden_size=16, num_hidden_layers=1, num_attention_heads=2)
    transformers.Dinov2Model(tiny).save_pretrained("facebook/dinov2-small")
    transformers.BitImageProcessor().save_pretrained("facebook/dinov2-small")

    reader.follow("few-labels.md")
    table = pd.read_csv("predictions.csv")
    assert table.ids.tolist() == names
    assert table.prediction.tolist() == np.array(["cat", "'=1+1", "$x_"])[y].tolist()
    assert "50 labels and a pool of 210 rows." in reader.printed[2]
    assert "80% takes about" in reader.printed[3]
    assert "100 labels and a pool of 210 rows." in reader.printed[5]
    assert all(map(is_png, ["out/forecast.png", "out/labels-2-images.png"]))


def test_pretraining(reader, tmp_path, monkeypatch):
    (X, y), (X_test, y_test) = stripes(256), stripes(2000, seed=1)
    Path("data").mkdir()
    np.savez("data/cifar10.npz", X_train=X, y_train=y, X_test=X_test, y_test=y_test)
    Path("bin").mkdir()
    command = shlex.join([sys.executable, "-c", HELD_COMMAND])
    Path("bin/eigendecay").write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    Path("bin/eigendecay").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)

    small = "checkpoint_seconds = 0\nwidths = [8, 64]\nprojector_width = 32"
    reader.follow("pretraining.md", [("checkpoint_seconds = 5", small)])

    assert "epoch 5" not in Path("simclr.log").read_text()
    resumed = reader.notes.partition("resuming at step ")[2]
    assert 6 <= numbers(resumed)[0] < 8  # Two steps make an epoch.
    assert "epoch 3" not in resumed
    for method in ("barlow", "simclr"):
        run = Run.load(f"runs/{method}")
        assert (run.config.method, len(run.history)) == (method, 9)
        assert run.history[-1]["loss"] < run.history[1]["loss"]

    shaped = Spectrum.from_features(np.load("simclr-pmp.npz")["X"], standardize=False)
    assert shaped.beta == pytest.approx(1, abs=0.01)
    assert json.loads(Path("out/fig5-smoke.json").read_text())["scale"] == "smoke"
    pictures = ["out/spectrum", "out/curves", "figures/fig5_crossing", "mine/fig5_crossing-smoke"]
    assert all(is_png(f"{name}.png") for name in pictures)
