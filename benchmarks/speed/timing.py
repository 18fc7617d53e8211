"""Side-by-side timing that the benchmarks share."""

import time


def race(contestants, rounds=3):
    """The best wall time of each named callable. They take turns, so drift hits them alike."""
    best = dict.fromkeys(contestants, float("inf"))
    for _ in range(rounds):
        for name, call in contestants.items():
            start = time.perf_counter()
            call()
            best[name] = min(best[name], time.perf_counter() - start)
    return best


def report(title, seconds, ours="eigendecay"):
    print(title)
    for name, value in seconds.items():
        print(f"  {name:<44} {value:9.4f} s  {value / seconds[ours]:7.2f}x ours", flush=True)
