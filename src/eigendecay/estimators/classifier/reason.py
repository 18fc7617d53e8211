"""A fit's choice, and how far to trust it, in plain sentences."""

from collections.abc import Mapping

import numpy as np

from eigendecay.estimators.classifier.pool_accuracy import Estimate
from eigendecay.estimators.classifier.problem import Head, Problem
from eigendecay.estimators.selection import GUESSING, TOO_NEAT, Candidate


def reason(
    problem: Problem,
    head: Head,
    chosen: Mapping[Candidate, float],
    graph_share: float,
    tried: int,
    estimate: Estimate | None,
) -> str:
    sentences = [f"{_choice(chosen, graph_share)}: {_evidence(problem, tried)}."]
    if estimate:
        sentences.append(
            f"Estimated accuracy on the pool: {estimate.accuracy:.1%} "
            f"(80% interval: {estimate.low:.1%} to {estimate.high:.1%})."
        )
    if estimate and estimate.too_neat:
        sentences.append(TOO_NEAT)
    if problem.held_out and not problem.held_out.beats_guessing(head.scores):
        sentences.append(GUESSING)
    counts = np.bincount(problem.labels)
    labelled, pooled = counts.max() / counts.sum(), problem.shares[counts.argmax()]
    if labelled > 1.25 * pooled:
        sentences.append(
            f"The most labelled class has {labelled:.0%} of the labels. It was weighted as "
            f"{pooled:.0%} of the pool."
        )
    return "\n".join(sentences)


def _choice(chosen: Mapping[Candidate, float], graph_share: float) -> str:
    best, *others = chosen
    spectrum = "the spectrum as it is" if best.beta is None else f"exponent {best.beta:g}"
    text = f"Chose {spectrum}, ridge {best.ridge:.2g} and the {best.loss} loss"
    for other in others:
        text += f", with a {chosen[other]:.0%} share for the {other.loss} loss"
    if best.pull:
        text += f", on rows moved {best.pull:.0%} of the way to their unlabelled neighbours"
    if graph_share:
        text += f", and gave the neighbour graph {graph_share:.0%} of the vote"
    return text


def _evidence(problem: Problem, tried: int) -> str:
    if not (held_out := problem.held_out):
        return "too few classes have two different rows to validate on, so the prior decided"
    return (
        f"of {tried} settings, it had the best Brier score on {len(held_out)} held-out labels "
        "once weighed with the prior"
    )
