"""Time every public function and command beside its peer or its floor. It needs no outside data.

python benchmarks/everything.py                 all of them, as Markdown tables
python benchmarks/everything.py PMP spectrum    those whose names contain a word
"""

import argparse
import dataclasses
import inspect
import os
import sys
import warnings
from contextlib import chdir, contextmanager
from importlib import import_module
from tempfile import TemporaryDirectory
from unittest.mock import patch

from threadpoolctl import threadpool_limits

from cases import CASES, OURS, commands, estimators, sim, theory  # noqa: F401
from eigendecay.cli import COMMANDS
from timing import race

PUBLIC = ("eigendecay", "eigendecay.theory", "eigendecay.sim", "eigendecay.sim.regions")
ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
SECONDS_A_RACE = 0.4
MOST_ROUNDS = 200
HEADERS = {
    "peer": "| Job | Input | One thread | Default | Fastest peer | Times faster: one | default |",
    "floor": "| Job | Input | One thread | Default | Floor | Times the floor: one | default |",
}


def public_names():
    """The commands, the exported functions, and the methods of classes that are not records."""
    yield from (f"eigendecay {command}" for command in COMMANDS)
    for module in map(import_module, PUBLIC):
        for name in module.__all__:
            value = getattr(module, name)
            if inspect.isfunction(value):
                yield name
            elif inspect.isclass(value) and not dataclasses.is_dataclass(value):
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
    """Quick races are repeated. A slow one runs once."""
    first = race(contestants, 1)
    rounds = min(int(SECONDS_A_RACE / sum(first.values())), MOST_ROUNDS)
    quick = {name: call for name, call in contestants.items() if rounds or first[name] < 0.5}
    again = race(quick, rounds or 2)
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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""])
    words = parser.parse_args().words
    if missing := uncovered():
        sys.exit(f"error: benchmarks/cases/ has no case for {', '.join(missing)}")
    chosen = [case for case in CASES if any(word in case.name for word in words)]
    if not chosen:
        sys.exit(f"error: choose from {', '.join(case.name for case in CASES)}")
    for against, header in HEADERS.items():
        if cases := [case for case in chosen if case.against == against]:
            print(f"\n{header}\n|{'---|' * 7}")
            for case in cases:
                for given in case.inputs:
                    print(measure(case, given), flush=True)


if __name__ == "__main__":
    main()
