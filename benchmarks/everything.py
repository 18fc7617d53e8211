"""Time every public function and command beside its peer or its floor. It needs no outside data.

python benchmarks/everything.py                 all of them, as Markdown tables
python benchmarks/everything.py PMP spectrum    those whose names contain a word
"""

import argparse
import inspect
import os
import sys
import warnings
from contextlib import chdir, contextmanager
from dataclasses import is_dataclass
from importlib import import_module
from itertools import groupby
from tempfile import TemporaryDirectory
from unittest.mock import patch

from threadpoolctl import threadpool_limits

from cases import CASES, OURS, commands, estimators, formulas, sim, theory  # noqa: F401
from eigendecay.cli import COMMANDS
from timing import race

PUBLIC = ("", ".theory", ".theory.claims", ".sim", ".sim.gradient_flow", ".sim.regions")
ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
SECONDS_A_RACE = 0.4
MOST_ROUNDS = 200
SLOW = 1.5
COLUMNS = {"peer": "Fastest peer | Times faster", "floor": "Floor | Times the floor"}


def public_names():
    """The commands, the exported functions, and the methods of classes that are not records."""
    yield from (f"eigendecay {command}" for command in COMMANDS)
    for module in (import_module(f"eigendecay{part}") for part in PUBLIC):
        for name in module.__all__:
            value = getattr(module, name)
            if inspect.isfunction(value):
                yield name
            elif inspect.isclass(value) and not (is_dataclass(value) or issubclass(value, tuple)):
                methods = inspect.getmembers(value, inspect.isroutine)
                own = [key for key, method in methods if _is_ours(key, method)]
                yield from [f"{name}.{key}" for key in own] or [name]


def _is_ours(name, method):
    return name[0] != "_" and callable(method) and method.__module__.startswith("eigendecay")


def uncovered():
    """A case that bears a class's name, as ``Pool`` does, says that its methods are internal."""
    timed = {case.name.partition("(")[0] for case in CASES}
    return sorted(name for name in public_names() if not {name, name.partition(".")[0]} & timed)


@contextmanager
def one_thread():
    """For the libraries that are loaded, and for the processes that will be started."""
    with threadpool_limits(1), patch.dict(os.environ, ONE_THREAD):
        yield


def best_times(contestants):
    """Quick races are repeated many times. Only a call of ``SLOW`` seconds or more runs once."""
    first = race(contestants, 1)
    rounds = min(int(SECONDS_A_RACE / sum(first.values())), MOST_ROUNDS)
    quick = {name: call for name, call in contestants.items() if first[name] < SLOW}
    again = race(quick, max(rounds, 1))
    return {name: min(seconds, again.get(name, seconds)) for name, seconds in first.items()}


def measure(case, given):
    """A row of the table. With default threads, the rival gets the better of its two settings."""
    with TemporaryDirectory() as folder, chdir(folder), warnings.catch_warnings(action="ignore"):
        contestants = case.prepare(*given)
        with one_thread():
            one = best_times(contestants)
        default = best_times(contestants if case.threads_help else {OURS: contestants[OURS]})
    ours = one.pop(OURS), default.pop(OURS)
    best = {name: min(seconds, default.get(name, seconds)) for name, seconds in one.items()}
    rival = min(best, key=best.get)
    ratios = min(one.values()) / ours[0], best[rival] / ours[1]
    cells = [f"`{case.name}`", case.label.format(*given), *map(duration, ours), rival]
    cells += [rounded(ratio if case.against == "peer" else 1 / ratio) for ratio in ratios]
    return f"| {' | '.join(cells)} |"


def rounded(value):
    return f"{value:.0f}" if value >= 9.95 else f"{value:.1f}"


def duration(seconds):
    if seconds >= 0.1:
        return f"{seconds:.2f} s"
    return f"{rounded(seconds * 1e3)} ms" if seconds >= 1e-3 else f"{rounded(seconds * 1e6)} µs"


def table_of(case):
    if case.name.startswith("eigendecay "):
        return "Commands", case.against
    return "Formulas" if hasattr(formulas, case.name) else "Jobs", case.against


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""])
    words = parser.parse_args().words
    if missing := uncovered():
        sys.exit(f"error: benchmarks/cases/ has no case for {', '.join(missing)}")
    chosen = [case for case in CASES if any(word in case.name for word in words)]
    if not chosen:
        sys.exit(f"error: choose from {', '.join(case.name for case in CASES)}")
    for (title, against), cases in groupby(sorted(chosen, key=table_of), table_of):
        print(f"\n### {title}, beside {against}s\n")
        print(f"| Job | Input | One thread | Default | {COLUMNS[against]}, one thread | Default |")
        print(f"|{'---|' * 7}")
        for case in cases:
            for given in case.inputs:
                print(measure(case, given), flush=True)


if __name__ == "__main__":
    main()
