"""What all commands share: start-up, help, and the last line of a failure."""

import re
import shlex
import subprocess
import sys
import tomllib
from importlib import metadata
from importlib.metadata import version
from pathlib import Path

import pytest

from eigendecay.cli import COMMANDS
from eigendecay.cli.failures import EXPERIMENTS_EXTRA
from eigendecay.files import embeddings

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]


def test_help_lists_each_command_with_its_whole_summary(cli):
    listing = cli("--help").out.partition("Commands:")[2]
    assert re.findall(r"^  (\w+)", listing, re.MULTILINE) == list(COMMANDS)
    assert "..." not in listing


def test_version(cli):
    assert cli("--version").out == f"eigendecay {version('eigendecay')}\n"


@pytest.mark.parametrize(
    ("installer", "start"),
    [
        ("pip", ["/my env/python", "-m", "pip", "install"]),
        ("uv", ["uv", "pip", "install", "--python", "/my env/python"]),
    ],
)
def test_a_missing_extra_gives_the_command_for_this_environment(
    installer, start, cli, monkeypatch, tmp_path
):
    installed = tmp_path / "eigendecay-1.dist-info"
    installed.mkdir()
    (installed / "INSTALLER").write_text(f"{installer}\n")
    (installed / "METADATA").write_text(
        "Name: eigendecay\nRequires-Dist: numpy>=2\nRequires-Dist: ruff; extra == 'dev'\n"
        "Requires-Dist: timm; extra == 'experiments'\n"
        "Requires-Dist: torch>=2.11; extra == 'experiments'\n"
    )
    monkeypatch.setattr(metadata, "distribution", lambda _: metadata.PathDistribution(installed))
    monkeypatch.setattr(sys, "executable", "/my env/python")
    monkeypatch.setitem(sys.modules, "torch", None)
    Path("X.pt").write_bytes(b"PK")

    outcome = cli("spectrum", "X.pt")
    cause, _, command = outcome.err.partition("extra: ")
    assert outcome.status == 1
    assert cause.startswith("error: this needs torch.")
    assert shlex.split(command) == [*start, "timm", "torch>=2.11"]


def test_every_library_of_the_extra_is_known_to_belong_to_it():
    extra = PROJECT["optional-dependencies"]["experiments"]
    names = {re.match(r"[\w-]+", line)[0].replace("-", "_") for line in extra}
    assert names - EXPERIMENTS_EXTRA == {"pillow"}  # It comes with matplotlib.


def test_running_out_of_memory_is_one_line(cli, monkeypatch):
    def refuse(*arguments):
        raise MemoryError("Unable to allocate 1 TiB")

    monkeypatch.setattr(embeddings, "read_unlabelled", refuse)
    outcome = cli("spectrum", "X.npy")
    assert (outcome.status, outcome.err) == (1, "error: out of memory. Unable to allocate 1 TiB")


@pytest.mark.parametrize(
    ("statement", "unloaded"),
    [
        ("import eigendecay.cli", {"numpy", "rich"}),
        ("from eigendecay import *; import eigendecay.sim, eigendecay.experiments", set()),
    ],
)
def test_imports_stay_light(statement, unloaded):
    code = f"{statement}; import sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "numba", "sympy", "matplotlib", *unloaded} & set(loaded)
