"""The speed benchmarks still run, and their peers get a fair race."""

from importlib import import_module
from pathlib import Path

import pytest
from numpy.testing import assert_allclose


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks" / "speed")
    return import_module


def test_the_peers_compute_what_we_do(script):
    curve = script("learning_curves").predicted(48, 25)
    assert_allclose(curve.ours().error, curve.peers["`brentq`"](), rtol=1e-8)
    spectrum = next(script("spectrum").comparisons(200, 8))
    pca, plain = (peer() for peer in spectrum.peers.values())
    for theirs in pca[-1].explained_variance_, plain[::-1]:
        assert_allclose(spectrum.ours(), theirs, rtol=0.01)


@pytest.mark.filterwarnings("ignore")
def test_the_classifier_and_its_peers_run(script, monkeypatch):
    classifier = script("classifier")
    monkeypatch.setattr(classifier, "EXPONENTS", [1.0])
    for fit in classifier.fits(36, 120, 16):
        assert len(fit.ours().classes_) == 12
        for peer in fit.peers.values():
            peer()
    for job, shape in zip(classifier.predictions(120, 16), [(120,), (120, 12)], strict=True):
        assert {call().shape for call in (job.ours, *job.peers.values())} == {shape}


def test_the_timed_commands_and_their_options_exist(script, cli):
    for line in script("commands").command_lines(*[(120, 8)] * 3):
        assert cli(*line.split(), "--help").status == 0, line


def test_a_peer_gets_its_better_thread_setting(script, monkeypatch, capsys):
    timing = script("timing")
    times = iter([{"eigendecay": 1, "a": 4, "b": 5}, {"eigendecay": 0.5, "a": 9, "b": 3}])
    monkeypatch.setattr(timing, "best_times", lambda _: next(times))
    timing.print_comparisons([timing.Comparison("job", "7 rows", print, {})])
    assert capsys.readouterr().out.endswith(
        "| `job` | 7 rows | 1.00 s | 0.50 s | b | 4.0 | 6.0 |\n"
    )
