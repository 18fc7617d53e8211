"""Side-by-side timing that the speed benchmarks share."""

import argparse
import time
import warnings
from collections.abc import Callable
from typing import NamedTuple

from threadpoolctl import threadpool_limits

OURS = "eigendecay"
SECONDS_PER_RACE, MOST_ROUNDS = 2.0, 200


def race(contestants, rounds=3, clock=time.perf_counter):
    """The best time of each named callable. They take turns, so drift hits them alike."""
    best = dict.fromkeys(contestants, float("inf"))
    for _ in range(rounds):
        for name, call in contestants.items():
            start = clock()
            call()
            best[name] = min(best[name], clock() - start)
    return best


def report(title, seconds, ours=OURS):
    print(title)
    for name, value in seconds.items():
        print(f"  {name:<44} {value:9.4f} s  {value / seconds[ours]:7.2f}x ours", flush=True)


def print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def print_header(*names):
    """The start of a Markdown table."""
    print_row(*names)
    print(f"|{'---|' * len(names)}")


def rounded(value):
    return f"{value:.0f}" if value >= 9.95 else f"{value:.1f}"


def duration(seconds):
    return f"{seconds:.2f} s" if seconds >= 0.1 else f"{rounded(seconds * 1e3)} ms"


def shape_parser(question, rows, features):
    """The options of a script that times features of one shape."""
    parser = argparse.ArgumentParser(description=question)
    parser.add_argument("--rows", type=int, default=rows)
    parser.add_argument("--features", type=int, default=features)
    return parser


class Comparison(NamedTuple):
    """One job, done by us and by ``peers``.

    Without ``threads_help``, the peers are known to do no better on several threads than on one.
    """

    job: str
    input: str
    ours: Callable
    peers: dict[str, Callable]
    threads_help: bool = True


def best_times(contestants):
    """A first round, then as many more as fit in ``SECONDS_PER_RACE``, and at least one."""
    first = race(contestants, 1)
    rounds = min(int(SECONDS_PER_RACE / sum(first.values())), MOST_ROUNDS)
    again = race(contestants, max(rounds, 1))
    return {name: min(seconds, again[name]) for name, seconds in first.items()}


def print_comparisons(comparisons):
    """A Markdown table. Against our default threads, a peer gets the better of its two settings."""
    speed_ups = "Speed-up, one thread", "Speed-up, default"
    print_header("Job", "Input", "One thread", "Default", "Fastest peer", *speed_ups)
    for job, given, ours, peers, threads_help in comparisons:
        with warnings.catch_warnings(action="ignore"):
            with threadpool_limits(1):
                one = best_times({OURS: ours} | peers)
            default = best_times({OURS: ours} | (peers if threads_help else {}))
        times = one.pop(OURS), default.pop(OURS)
        best = {name: min(seconds, default.get(name, seconds)) for name, seconds in one.items()}
        peer = min(best, key=best.get)
        ratios = min(one.values()) / times[0], best[peer] / times[1]
        print_row(f"`{job}`", given, *map(duration, times), peer, *map(rounded, ratios))
