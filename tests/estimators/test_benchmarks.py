"""The benchmarks still run."""

from importlib import import_module
from pathlib import Path

import pytest


@pytest.fixture
def everything(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    monkeypatch.chdir(tmp_path)
    return import_module("everything")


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
