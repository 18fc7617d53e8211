"""How fast is suggest, beside scikit-activeml's MaxHerding and on a large pool?

python benchmarks/speed/suggestions.py peer    5,000 x 384; needs `pip install scikit-activeml`
python benchmarks/speed/suggestions.py large   two rounds of 200 from 1,000,000 x 384
"""

import argparse
import resource
import time

import numpy as np
from threadpoolctl import threadpool_limits

from eigendecay import suggest
from synthetic import clusters
from timing import OURS, race, report


def beside_peer(count, rows=5000, width=384):
    from skactiveml.pool import MaxHerding

    X, herding = clusters(rows, width)[0], MaxHerding(metric_dict={"gamma": 1}, random_state=0)
    contestants = {
        OURS: lambda: suggest(X, count),
        "MaxHerding": lambda: herding.query(X, np.full(rows, np.nan), batch_size=count),
    }
    with threadpool_limits(1):
        seconds = race(contestants, 2, time.process_time)
    report(f"{count} picks from {rows:,} x {width}, CPU time on one thread", seconds)


def large(count=200, rows=1_000_000, width=384):
    (X, y), labelled = clusters(rows, width), np.arange(0)
    for name in "first", "second":
        start, cpu = time.perf_counter(), time.process_time()
        labelled = np.append(labelled, suggest(X, count, labelled, y[labelled]))
        wall, cpu = time.perf_counter() - start, time.process_time() - cpu
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
        print(f"{name} round: {wall:.1f} s, {cpu:.1f} s of CPU time, peak memory {peak:.2f} GB")
    print(f"The memory includes the data's {X.nbytes / 1e9:.2f} GB.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=["peer", "large"])
    if parser.parse_args().case == "large":
        large()
    else:
        for count in 20, 50, 200:
            beside_peer(count)


if __name__ == "__main__":
    main()
