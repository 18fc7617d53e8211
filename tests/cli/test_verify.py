import json
import subprocess
import sys
from pathlib import Path

import pytest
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


OWN = """
from hypothesis.strategies import integers
from eigendecay.theory.claims import conjecture
from own_bound import BOUND

print("loading")

@conjecture(n=integers(0, 99))
def all_are_small(n):
    "Each is under the bound."
    print("checking")
    return n < BOUND

others = [conjecture(n=integers(0, 99))(lambda n: n >= 0), all_are_small]

if __name__ == "__main__":
    raise SystemExit("run as a script")
"""


@pytest.fixture
def own(cli, monkeypatch):
    """Write a user's files, whose modules are forgotten after the test."""
    monkeypatch.setattr(sys, "path", [*sys.path])

    def write(path, text=OWN):
        Path(path).parent.mkdir(exist_ok=True)
        Path(path).write_text(text)
        Path(path).with_name("own_bound.py").write_text("BOUND = 7")

    yield write
    for name in [name for name in sys.modules if name.startswith("own_")]:
        del sys.modules[name]


@pytest.mark.parametrize(
    ("path", "name"), [("my work/Ideas-1.py",) * 2, ("own_ideas.py", "own_ideas")]
)
def test_own_claims_give_their_counterexample_as_json(cli, own, path, name):
    own(path)
    done = cli("verify", name, "eq-2", "--examples", 20, "--json")
    found = [(each["verdict"], each["counterexample"]) for each in json.loads(done.out)]
    assert found == [("false", {"n": 7}), ("unrefuted", None), ("true", None)]
    assert done.status == 1
    assert done.err.endswith("error: checks failed for all-are-small\n")


def test_an_infinite_counterexample_survives_in_json(cli, own):
    own("ideas.py", OWN.replace("integers(0, 99)", "integers(0, 0).map(lambda n: 1e999)"))
    (report,) = json.loads(cli("verify", "ideas.py:all-are-small", "--json").out)
    assert report["counterexample"] == {"n": "Infinity"}


def test_one_own_claim_is_picked_and_shown(cli, own):
    own("ideas.py")
    assert cli("verify", "ideas.py:all_are_small").out.splitlines() == [
        "all-are-small: false",
        "  stated          Each is under the bound.",
        "  REFUTED         the comparison is false",
        "                  n=7",
        "",
        "As stated: 1 false",
    ]
    done = cli("verify", "ideas.py:<lambda>", "--examples", 5)
    assert (done.status, "Held on 5 examples." in done.out) == (0, True)
    assert "choose from all-are-small" in cli("verify", "ideas.py:other").err


def test_a_crash_is_told_from_a_refutation_and_the_rest_still_run(cli, own):
    own("ideas.py", OWN.replace("n < BOUND", "1 / n < BOUND"))
    done = cli("verify", "ideas.py", "--examples", 5)
    assert "CRASHED         ZeroDivisionError: division by zero (ideas.py, line 12)" in done.out
    assert (done.status, done.out.splitlines()[-1]) == (1, "As stated: 1 undecided, 1 unrefuted")


@pytest.mark.parametrize("name", ["own_ideas.py", "own_ideas"])
@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("x = 1", ["has no claims"]),
        ("\nimport own_absent", ["cannot import", "No module named 'own_absent'", "py, line 2"]),
        ("def f(:", ["cannot import", "SyntaxError", "line 1"]),
        ("raise SystemExit(0)", ["cannot import", "SystemExit"]),
    ],
)
def test_a_module_that_gives_no_claims_is_one_error(cli, own, name, text, parts):
    own("own_ideas.py", text)
    done = cli("verify", "eq-2", name)
    assert (done.status, done.out, done.err.count("\n")) == (1, "", 0)
    assert all(part in done.err for part in [name, *parts])


def test_a_missing_file_or_module_is_named(cli, own):
    assert "there is no file ideas.py" in cli("verify", "ideas.py").err
    assert "unknown statement 'own_absent.ideas'" in cli("verify", "own_absent.ideas").err


def test_a_file_named_like_a_statement_is_not_run(cli, own):
    own("circumcentre.py", "raise SystemExit(3)")
    assert cli("verify", "circumcentre", "--examples", 1).status == 0
