"""What time and memory does PMPClassifier need on large inputs?

python benchmarks/speed/large_classifier.py imagenet   12,811 x 2,048, 1,000 classes
python benchmarks/speed/large_classifier.py graph      a pool of 100,000 x 384
"""

import argparse
import resource
import time

from eigendecay import PMPClassifier
from synthetic import clusters


def large(labelled, pool, width, classes, separation, propagate):
    X, y = clusters(pool + 2000, width, classes, separation)
    model, start = PMPClassifier(propagate=propagate), time.perf_counter()
    model.fit(X[:labelled], y[:labelled], X_unlabeled=X[:pool])
    fitted = time.perf_counter()
    accuracy = model.score(X[pool:], y[pool:])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(f"{labelled} labelled of {pool} x {width}, {classes} classes: {model.selection_.reason}")
    print(f"  fit {fitted - start:.1f} s, 2,000 predictions {time.perf_counter() - fitted:.2f} s")
    print(f"  peak memory {peak:.2f} GB with the data, accuracy {accuracy:.1%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=["imagenet", "graph"])
    if parser.parse_args().case == "imagenet":
        large(12_811, 50_000, 2048, 1000, separation=0.6, propagate=False)
    else:
        large(500, 100_000, 384, 100, separation=1.0, propagate=True)


if __name__ == "__main__":
    main()
