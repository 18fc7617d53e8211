import json
import re
from pathlib import Path

import pytest

from eigendecay.theory.claims.catalogue import CLAIMS, find, verify
from eigendecay.theory.claims.checks import Derivation, Property

ROOT = Path(__file__).parents[3]
DOCUMENTED = dict(
    re.findall(r"(?m)^\| `([^`]+)`[^|]*\| (\w+) \|", (ROOT / "docs/claims.md").read_text("utf-8"))
)


@pytest.mark.parametrize("claim", CLAIMS, ids=lambda claim: claim.id)
def test_each_claim_passes_with_the_documented_verdict(claim):
    report = claim.verify(examples=50, seed=0)
    assert [check.failure for check in report.checks if check.failure] == []
    assert report.verdict == DOCUMENTED[claim.id]
    assert {Derivation, Property} <= set(map(type, claim.checks))
    assert all(check.about for check in report.checks)


def test_every_numbered_equation_has_an_id():
    assert len(find(f"eq-{number}" for number in range(1, 21))) == 13


def test_the_recorded_run_covers_every_property():
    recorded = json.loads((ROOT / "benchmarks/results/claims.json").read_bytes())["data"]
    for claim in CLAIMS:
        assert recorded[claim.id]["verdict"] == DOCUMENTED[claim.id]
        counts = [found["examples"] for found in recorded[claim.id]["properties"]]
        assert len(counts) == sum(isinstance(check, Property) for check in claim.checks)
        assert min(counts) >= 10_000


def test_bad_arguments_are_refused_before_anything_runs():
    with pytest.raises(ValueError, match="examples must be"):
        verify(examples=0)
    with pytest.raises(ValueError, match="unknown statement 'eq-99'"):
        verify("eq-1", "eq-99")
