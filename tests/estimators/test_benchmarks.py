"""The benchmark of everything covers everything, and still runs."""

from importlib import import_module
from pathlib import Path

import pytest

from eigendecay import Spectrum, theory


@pytest.fixture
def everything(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    monkeypatch.chdir(tmp_path)
    return import_module("everything")


def test_every_public_name_and_command_has_a_case(everything):
    assert everything.uncovered() == [], "add a case in benchmarks/cases/"


def test_a_new_name_is_noticed(everything, monkeypatch):
    monkeypatch.setattr(everything, "COMMANDS", ["serve"])
    monkeypatch.setattr(theory, "__all__", ["novel"])
    monkeypatch.setattr(theory, "novel", theory.nesum, raising=False)
    monkeypatch.setattr(Spectrum, "invert", Spectrum.project, raising=False)
    assert {"Spectrum.invert", "eigendecay serve", "novel"} <= set(everything.uncovered())


def test_our_side_of_each_small_case_in_python_runs(everything):
    for case in everything.CASES:
        if not case.name.startswith("eigendecay "):
            contestants = case.prepare(*case.inputs[0])
            contestants.pop(everything.OURS)()
            assert contestants, f"{case.name} has no rival"


@pytest.mark.parametrize(("against", "ratios"), [("peer", "4.0 | 6.0"), ("floor", "0.2 | 0.2")])
def test_the_rival_gets_its_better_thread_setting(everything, monkeypatch, against, ratios):
    times = iter([{"eigendecay": 1, "a": 4, "b": 5}, {"eigendecay": 0.5, "a": 9, "b": 3}])
    monkeypatch.setattr(everything, "best_times", lambda _: next(times))
    case = import_module("cases").Case("job", "{} rows", ((7,),), lambda _: {}, against, True)
    assert everything.measure(case, (7,)) == f"| `job` | 7 rows | 1.00 s | 0.50 s | b | {ratios} |"
