"""Refusals, bugs and failed allocations are told apart, and standard output survives its reader."""

import os
import subprocess
import sys

import numpy as np
import pytest

from eigendecay.estimators.classifier.probe import Probe
from eigendecay.estimators.spectrum.covariance import Spectrum
from eigendecay.files import embeddings
from eigendecay.files.errors import parsing

PROGRAM = [sys.executable, "-m", "eigendecay"]


def mistake(*arguments, **options):
    raise ValueError("in a library,\nover two lines")


@pytest.mark.parametrize(
    ("broken", "kind"),
    [
        (mistake, "ValueError"),
        (lambda *arguments, **options: {}["key"], "KeyError"),
    ],
)
def test_a_bug_is_reported_as_one(cli, monkeypatch, broken, kind):
    np.save("x.npy", np.eye(5))
    monkeypatch.setattr(Spectrum, "from_features", broken)
    outcome = cli("spectrum", "x.npy")
    assert outcome.status == 1 and outcome.err.startswith(f"error: unexpected {kind}: ")
    assert "--debug" in outcome.err and "\n" not in outcome.err


def test_a_failed_step_in_our_own_code_is_a_bug(cli, monkeypatch):
    monkeypatch.setattr(embeddings, "read_embeddings", lambda *arguments, **options: Unpackable())
    assert "unexpected ValueError: too many values" in cli("forecast", "x.npy").err


class Unpackable:
    def labelled_rows(self):
        return 1, 2, 3


@pytest.mark.parametrize("command", ["spectrum x.npy", "spectrum absent.npy", "run nope"])
def test_a_refusal_is_no_bug(cli, command):
    np.save("x.npy", np.full((4, 3), np.nan))
    outcome = cli(*command.split())
    assert outcome.status == 1 and "bug" not in outcome.err


@pytest.mark.parametrize("command", ["--debug run nope", "run --debug nope", "run nope --debug"])
def test_debug_lets_the_traceback_through(cli, command):
    with pytest.raises(ValueError, match="nope"):
        cli(*command.split())


@pytest.mark.parametrize("where", ["cpu", "cuda", "reader"])
def test_torch_out_of_memory_is_one_line(cli, monkeypatch, where):
    import torch

    def allocate(*arguments, **options):
        if where == "cuda":
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB. GPU\n0")
        if where == "reader":
            with parsing("a .pt file"):
                torch.empty(2**58)
        torch.empty(2**58)

    monkeypatch.setattr(embeddings, "read_unlabelled", allocate)
    outcome = cli("spectrum", "x.npy")
    assert outcome.status == 1 and outcome.err.startswith("error: out of memory (torch ")
    assert "\n" not in outcome.err


def test_standard_output_is_utf8_in_any_locale(tmp_path):
    X = np.repeat(np.eye(2), 3, axis=0)
    np.save(tmp_path / "x.npy", X)
    Probe(None, 1.0, "squared").fit(X, ["猫"] * 3 + ["é"] * 3).save(tmp_path / "m.npz")
    locale = os.environ | {"PYTHONIOENCODING": "cp1252"}
    out = subprocess.check_output([*PROGRAM, "predict", "m.npz", "x.npy"], cwd=tmp_path, env=locale)
    assert [line.split(",")[1] for line in out.decode().splitlines()[1::3]] == ["猫", "é"]


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_closed_pipe_is_quiet(unbuffered):
    reader, writer = os.pipe()
    os.close(reader)
    buffering = os.environ | {"PYTHONUNBUFFERED": unbuffered}
    done = subprocess.run(
        [*PROGRAM, "--version"], stdout=writer, stderr=subprocess.PIPE, env=buffering
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")
