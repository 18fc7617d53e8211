"""``eigendecay verify``."""

import json
import sys
from collections import Counter
from contextlib import redirect_stdout
from dataclasses import asdict
from textwrap import fill, indent
from typing import TYPE_CHECKING, Annotated

import typer

from eigendecay.cli.output import JsonFlag, Seed, note, print_json

if TYPE_CHECKING:
    from eigendecay.theory.claims.record import Outcome, Report

FINDINGS = {
    "derivation": "Proved ({scope}).",
    "property": "Held on {examples:,} examples.",
    "scored": "Held on {examples:,} examples, using at most {worst_score:.1%} of its allowance.",
    "counterexample": "Refuted, since {asserted} is false.",
}


def verify(
    ids: Annotated[
        list[str] | None,
        typer.Argument(
            help="What to check and show in full: ids such as prop-3.1, or your own FILE.py or"
            " MODULE, whose code is run. FILE.py:ID picks one claim. Default: every built-in"
            " statement, in brief."
        ),
    ] = None,
    examples: Annotated[int, typer.Option(min=1, help="Random cases per property.")] = 100,
    seed: Seed = 0,
    as_json: JsonFlag = False,
) -> None:
    """Check the papers' statements, or your own, by proof, random search and counterexample.

    The verdict on a paper's statement is true, conditional (it needs further hypotheses) or false.
    Your conjecture is false, with the smallest counterexample found, or unrefuted. The status is 1
    if a check fails or crashes. For the papers, the checks are of the corrected statements.

    The JSON lists each statement's id, verdict, passed, also, printed, corrected, checks and
    counterexample.
    """
    from eigendecay.theory.claims import catalogue, user_modules

    with redirect_stdout(sys.stderr):  # What a user's code prints is not a result.
        claims = catalogue.find(claim for name in ids or () for claim in user_modules.named(name))
    reports = []
    for claim in claims:
        with redirect_stdout(sys.stderr):
            reports.append(claim.verify(examples, seed))
        if not as_json:
            print(describe(reports[-1], in_full=bool(ids)), end="\n\n", flush=True)
    if as_json:
        found = [asdict(each) | {"counterexample": each.counterexample} for each in reports]
        print_json(json.loads(json.dumps(found), parse_constant=str))  # Keep NaN and inf, as text.
    else:
        for wording in ("stated", "printed"):
            if verdicts := Counter(each.verdict for each in reports if worded(each) == wording):
                print(f"As {wording}:", ", ".join(f"{n} {name}" for name, n in verdicts.items()))
    if failed := [report.id for report in reports if not report.passed]:
        note(f"error: checks failed for {', '.join(failed)}")
        raise typer.Exit(1)


def worded(report: "Report") -> str:
    """Only a statement from a paper comes with a corrected form."""
    return "printed" if report.corrected else "stated"


def describe(report: "Report", in_full: bool) -> str:
    """A statement, its verdict and its checks: each one if ``in_full``, or else just a count."""
    lines = [
        f"{', '.join([report.id, *report.also])}: {report.verdict}",
        entry(worded(report), report.printed),
        entry("what holds", report.corrected),
    ]
    for check in report.checks:
        about = "" if check.about == report.printed else check.about
        if check.failure:
            label = failure_label(check, report)
            failure = indent(check.failure, " " * 18)
            lines += [entry(label, about), failure] if about else [f"  {label:<16}{failure[18:]}"]
        elif in_full:
            finding = FINDINGS["scored" if "worst_score" in check.evidence else check.kind]
            lines.append(entry(check.kind, f"{about} {finding.format(**check.evidence)}"))
    if not report.checks:
        lines.append(entry("FAILED", "It has no checks: add one with its for_all decorator."))
    elif not in_full:
        kinds = Counter(check.kind for check in report.checks if not check.failure)
        lines.append(entry("passed", ", ".join(f"{kind} x{n}" for kind, n in kinds.items())))
    return "\n".join(filter(None, lines))


def failure_label(check: "Outcome", report: "Report") -> str:
    if check.case is not None and not check.refutes:
        return "CRASHED"
    return "REFUTED" if check.refutes and not report.corrected else "FAILED"


def entry(label: str, text: str) -> str:
    """A labelled paragraph, or nothing if there is no ``text``."""
    return fill(text.strip(), 100, initial_indent=f"  {label:<16}", subsequent_indent=" " * 18)
