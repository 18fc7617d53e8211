"""Do the papers' statements survive a long search for counterexamples?

python benchmarks/accuracy/claims.py OUT.json [EXAMPLES [SEED]]

It saves after each statement, and on a second call skips those that have passed.
"""

import sys
import time
from importlib.metadata import version
from pathlib import Path

from eigendecay.experiments.result import Result
from eigendecay.theory.claims.catalogue import CLAIMS


def record(path: Path, examples: int = 10_000, seed: int = 0) -> bool:
    config = {"examples": examples, "seed": seed}
    config |= {name: version(name) for name in ("hypothesis", "sympy")}
    result = Result.load(path) if path.exists() else Result("claims", "cpu", config, {})
    if result.config != config:
        sys.exit(f"error: {path} holds a run with other settings, {result.config}")
    for claim in CLAIMS:
        if result.data.get(claim.id, {}).get("failures") == []:
            continue
        start = time.process_time()
        report = claim.verify(examples, seed)
        result.data[claim.id] = {
            "verdict": report.verdict,
            "properties": [check.evidence for check in report.checks if check.kind == "property"],
            "failures": [check.failure for check in report.checks if check.failure],
            "cpu_seconds": round(time.process_time() - start, 1),
        }
        result.save(path)
        print(claim.id, result.data[claim.id], flush=True)
    return not any(found["failures"] for found in result.data.values())


if __name__ == "__main__":
    sys.exit(not record(Path(sys.argv[1]), *map(int, sys.argv[2:])))
