import json
import subprocess
import sys

import sympy as sp

from eigendecay.theory.claims import barlow, circumcentre


def test_json_lists_each_statement_once_with_its_verdict(cli):
    done = cli("verify", "EQ-3", "eq-7", "eq-6", "def-2.2", "--examples", 7, "--json")
    reports = json.loads(done.out)
    assert done.status == 0
    verdicts = [(report["id"], report["verdict"]) for report in reports]
    assert verdicts == [("eq-3", "false"), ("eq-6", "true"), ("def-2.2", "conditional")]
    assert reports[0]["checks"][1]["evidence"]["examples"] == 7


def test_a_named_statement_is_shown_in_full(cli):
    text = " ".join(cli("verify", "eq-3", "--examples", 5).out.split())
    for part in ("eq-3: false", "Proved (general)", "Held on 5 examples", "1/4 == 1 is false"):
        assert part in text


def test_with_no_id_every_statement_is_summarised(cli):
    done = cli("verify", "--examples", 1)
    assert done.status == 0
    assert "eq-6, eq-7: true" in done.out
    assert done.out.endswith("As printed: 10 true, 10 conditional, 7 false\n")


def test_the_seed_fixes_the_run(cli):
    runs = [cli("verify", "eq-1", "--examples", 9, "--seed", s, "--json").out for s in (1, 1, 2)]
    assert runs[0] == runs[1] != runs[2]


def test_an_unknown_id_lists_the_known_ones(cli):
    done = cli("verify", "prop-9.9")
    assert (done.status, done.out) == (1, "")
    assert all(name in done.err for name in ("prop-9.9", "prop-3.1", "eq-19", "circumcentre"))


def test_a_failing_property_sets_the_status_and_the_rest_still_run(cli, monkeypatch):
    monkeypatch.setattr(barlow, "barlow_loss", lambda C, rho: 0.0)
    done = cli("verify", "eq-2", "eq-3", "--examples", 5)
    assert (done.status, done.err) == (1, "error: checks failed for eq-2\n")
    assert all(part in done.out for part in ("eq-2: undecided", "FAILED", "rho=", "eq-3: false"))


def test_a_counterexample_that_no_longer_refutes_sets_the_status(cli, monkeypatch):
    corners = [sp.Matrix(corner) for corner in ((0, 0), (2, 0), (2, 2))]  # no right angle at x_0
    monkeypatch.setattr(circumcentre, "CORNERS", corners)
    done = cli("verify", "circumcentre", "--examples", 1, "--json")
    (report,) = json.loads(done.out)
    assert (done.status, report["passed"]) == (1, False)
    assert "does not refute" in report["checks"][-1]["failure"]


def test_it_leaves_nothing_in_the_users_folder(tmp_path):
    command = [sys.executable, "-m", "eigendecay", "verify", "eq-2", "--examples", "20"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    assert (done.stderr, list(tmp_path.iterdir())) == (b"", [])
