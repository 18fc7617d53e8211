"""Whatever is past a limit is refused before it is allocated.

The cases run in one child process whose memory is capped far below what any of them asks for.
"""

import io
import json
import os
import signal
import subprocess
import sys
import tracemalloc
import zipfile
from contextlib import chdir, redirect_stderr
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from eigendecay import PMP, PMPClassifier, Pool, Spectrum, compare_curves, forecast
from eigendecay.arrays import LIMITS, check_classes, check_held, check_shape
from eigendecay.cli import main
from eigendecay.files.embeddings import read_embeddings
from eigendecay.sim.ridge import gaussian_curve, observed_curve

SPARE_MEMORY, CPU_SECONDS = 2**28, 5
X, Y = np.random.default_rng(0).normal(size=(60, 4)), np.arange(60) % 3
TALL = np.arange(60_000.0).reshape(-1, 2)
TRANSPOSED = np.broadcast_to(np.float32(1), (60, 50_000_000))
ENDLESS = np.broadcast_to(np.float32(1), (10**10, 4))
WIDE = "features and the limit is 16,384: is it transposed?"
HELD = "numbers to hold at once and the limit is 4,294,967,296"
REPEATS, ROWS = "repeats and the limit is 100,000", "rows and the limit is 1,000,000,000"
IDS = "labels that all differ and the limit is 10,000: are they ids?"

observed = partial(observed_curve, X, Y, X, Y)
gaussian = partial(gaussian_curve, np.ones(100), np.ones(100))
CALLS = {
    "Spectrum, transposed": (lambda: Spectrum.from_features(TRANSPOSED), WIDE),
    "Spectrum, endless": (lambda: Spectrum.from_features(ENDLESS), ROWS),
    "batches, transposed": (lambda: Spectrum.from_batches([TRANSPOSED]), WIDE),
    "PMP, transposed": (lambda: PMP().fit(TRANSPOSED), WIDE),
    "Pool, transposed": (lambda: Pool(TRANSPOSED), WIDE),
    "classifier, transposed": (lambda: PMPClassifier().fit(TRANSPOSED, Y), WIDE),
    "classifier, endless pool": (lambda: PMPClassifier().fit(X, Y, ENDLESS), ROWS),
    "classifier, ids": (lambda: PMPClassifier().fit(TALL, np.arange(30_000)), IDS),
    "classifier, huge model": (lambda: PMPClassifier.load("promise-model.npz"), "too short"),
    "forecast, transposed": (lambda: forecast(TRANSPOSED, Y), WIDE),
    "forecast, ids": (lambda: forecast(TALL, np.arange(30_000)), IDS),
    "forecast, classes": (lambda: forecast(TALL, np.arange(30_000) % 26_000), "limit is 25,000"),
    "curves, transposed": (lambda: compare_curves(TRANSPOSED, Y), WIDE),
    "curves, many sizes": (lambda: compare_curves(TALL, TALL, range(1, 9999)), "limit is 1,000"),
    "observed, transposed": (lambda: observed_curve(TRANSPOSED, Y, TRANSPOSED, Y, [9]), WIDE),
    "observed, size": (lambda: observed([1e12]), ROWS),
    "observed, repeats": (lambda: observed([9], repeats=10**9), REPEATS),
    "gaussian, size": (lambda: gaussian([1e8]), "limit is 268,435,456"),
    "gaussian, repeats": (lambda: gaussian([9], repeats=10**9), REPEATS),
}
COMMANDS = {
    "spectrum wide.npy": WIDE,
    "spectrum wide.npz": WIDE,
    "spectrum wide.csv": WIDE,
    "spectrum wide.parquet": WIDE,
    "spectrum promise.npy": "cut off",
    "spectrum promise.npz": "too short for the shape (1000000000, 16384)",
    "spectrum constant.parquet": HELD,
    "curves wide.npy --labels y.npy": WIDE,
    "curves x.npz --sizes 1e12": ROWS,
    "curves x.npz --sizes 1e300": ROWS,
    "curves x.npz --repeats 1000000000": REPEATS,
    "curves ids.npz": "are they ids?",
    "fit wide.npy --labels y.npy": WIDE,
    "fit x.npz --pool wide.npy": WIDE,
    "fit x.npz --labels promise.npz": "too short",
    "fit ids.npz": IDS,
    "predict model.npz wide.npy": WIDE,
    "predict promise-model.npz x.npz": "too short",
    "forecast wide.npy --labels y.npy": WIDE,
    "forecast ids.npz": IDS,
    "forecast x.npz --sizes 1e12": "at most 60,000",
}


def header(*shape):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        file, {"descr": "<f4", "fortran_order": False, "shape": shape}
    )
    return file.getvalue()


def write_files():
    np.savez("x.npz", X=X, y=Y)
    np.save("y.npy", Y)
    np.savez("ids.npz", X=TALL, y=np.arange(30_000))
    for name in ("model.npz", "promise-model.npz"):
        PMPClassifier().fit(X, Y).save(name)
    np.lib.format.open_memmap(
        "wide.npy", "w+", "f4", (60, 10**6)
    )  # A hole, with no disk behind it.
    np.savez_compressed("wide.npz", np.zeros((60, 20_000), "f2"))
    Path("wide.csv").write_text(("0.5," * 50_000 + "0.5\n") * 3)
    pq.write_table(pa.table({"e": list(np.zeros((3, 50_000)))}), "wide.parquet")
    Path("promise.npy").write_bytes(header(10**9, 16_384))
    for name in ("promise.npz", "promise-model.npz"):
        with zipfile.ZipFile(name, "a") as archive:
            archive.writestr("X.npy", header(10**9, 16_384))
    # The footer alone of a file with 1,024 row groups, each of a million rows.
    pq.write_table(pa.table({name: np.zeros(10**6, "?") for name in "abcde"}), "constant.parquet")
    for _ in range(10):
        footer = pq.read_metadata("constant.parquet")
        footer.append_row_groups(pq.read_metadata("constant.parquet"))
        footer.write_metadata_file("constant.parquet")


def run(command):
    sys.argv = ["eigendecay", *command.split()]
    with redirect_stderr(io.StringIO()):
        main()


def attempt_all():
    """Print how each case ends, with little more memory than is in use now, and little time."""
    import resource

    used = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_DATA, (used + SPARE_MEMORY,) * 2)
    signal.signal(signal.SIGPROF, lambda *_: sys.exit("not refused, and still running"))
    calls = {name: call for name, (call, _) in CALLS.items()}
    calls |= {command: partial(run, command) for command in COMMANDS}
    for name, call in ({"control": lambda: np.ones(SPARE_MEMORY)} | calls).items():
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
        try:
            call()
        except (Exception, SystemExit) as error:
            print(json.dumps([name, f"{type(error).__name__}: {error}"]), flush=True)


@pytest.fixture(scope="module")
def endings(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("the cap on memory needs Linux")
    with chdir(tmp_path_factory.mktemp("limits")):
        write_files()
        one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        lines = subprocess.check_output([sys.executable, __file__], env=one_thread)
    return dict(map(json.loads, lines.splitlines()))


def test_the_cap_holds(endings):
    assert endings["control"].startswith("MemoryError")


@pytest.mark.parametrize("name", CALLS)
def test_a_call_is_refused(endings, name):
    assert endings[name].startswith("ValueError") and CALLS[name][1] in endings[name]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_is_refused_in_one_line(endings, command):
    assert endings[command].startswith("SystemExit: error: ") and "\n" not in endings[command]
    assert COMMANDS[command] in endings[command]


def test_a_transposed_archive_is_not_unpacked(tmp_path):
    np.savez_compressed(tmp_path / "x.npz", wide := np.zeros((60, 20_000)))
    tracemalloc.start()
    with pytest.raises(ValueError, match="transposed"):
        read_embeddings(tmp_path / "x.npz")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < wide.nbytes / 10


def test_the_largest_usual_jobs_are_within_the_limits():
    check_shape("LAION-400M", 413_000_000, 16_384)
    check_held("ImageNet", 1_281_167, 2048)
    for classes, rows in [(1000, 1_281_167), (21_841, 5 * 21_841), (10_000, 10_000)]:
        check_classes(classes, rows)
    with pytest.raises(ValueError, match="16,385 features"):
        check_shape("X", 1, 16_385)


def test_the_manual_states_every_limit():
    page = (Path(__file__).parents[1] / "docs" / "limits.md").read_text("utf-8")
    assert [most for most in LIMITS.values() if f"| {most:,} |" not in page] == []


if __name__ == "__main__":
    attempt_all()
