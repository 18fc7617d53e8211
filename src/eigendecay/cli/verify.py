"""``eigendecay verify``."""

from collections import Counter
from dataclasses import asdict
from textwrap import fill, indent
from typing import TYPE_CHECKING, Annotated

import typer

from eigendecay.cli.output import JsonFlag, Seed, note, print_json

if TYPE_CHECKING:
    from eigendecay.theory.claims.record import Report

FINDINGS = {
    "derivation": "Proved ({scope}).",
    "property": "Held on {examples:,} examples, using at most {worst_score:.1%} of its allowance.",
    "counterexample": "Refuted, since {asserted} is false.",
}


def verify(
    ids: Annotated[
        list[str] | None,
        typer.Argument(
            help="Statements to show in full, such as prop-3.1 or eq-17. Default: all, in brief."
        ),
    ] = None,
    examples: Annotated[int, typer.Option(min=1, help="Random cases per property.")] = 100,
    seed: Seed = 0,
    as_json: JsonFlag = False,
) -> None:
    """Check the papers' statements by proof, random search and counterexample.

    The verdict on a statement as printed is true, conditional (it needs further hypotheses) or
    false. The status is 1 only if a corrected statement fails or a counterexample does not refute.

    The JSON lists each statement's id, verdict, passed, also, printed, corrected and checks.
    """
    from eigendecay.theory.claims import catalogue

    reports = []
    for report in catalogue.verify(*ids or (), examples=examples, seed=seed):
        reports.append(report)
        if not as_json:
            print(describe(report, in_full=bool(ids)), end="\n\n", flush=True)
    if as_json:
        print_json([asdict(report) for report in reports])
    else:
        verdicts = Counter(report.verdict for report in reports)
        print("As printed:", ", ".join(f"{count} {name}" for name, count in verdicts.items()))
    if failed := [report.id for report in reports if not report.passed]:
        note(f"error: checks failed for {', '.join(failed)}")
        raise typer.Exit(1)


def describe(report: "Report", in_full: bool) -> str:
    """A statement, its verdict and its checks: each one if ``in_full``, or else just a count."""

    def entry(label: str, text: str) -> str:
        return fill(text, 100, initial_indent=f"  {label:<16}", subsequent_indent=" " * 18)

    lines = [
        f"{', '.join([report.id, *report.also])}: {report.verdict}",
        entry("printed", report.printed),
        entry("what holds", report.corrected),
    ]
    for check in report.checks:
        if check.failure:
            lines += [entry("FAILED", check.about), indent(check.failure, " " * 18)]
        elif in_full:
            finding = FINDINGS[check.kind].format(**check.evidence)
            lines.append(entry(check.kind, f"{check.about} {finding}"))
    if not in_full:
        kinds = Counter(check.kind for check in report.checks if not check.failure)
        lines.append(entry("passed", ", ".join(f"{kind} x{n}" for kind, n in kinds.items())))
    return "\n".join(lines)
