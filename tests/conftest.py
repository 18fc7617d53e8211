import os
import sys
from dataclasses import dataclass

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

from eigendecay.cli import main

os.environ.setdefault("OMP_NUM_THREADS", "1")  # Two workers share the cores, also in subprocesses.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture(scope="session", autouse=True)
def one_blas_thread():
    with threadpool_limits(1, "blas"):
        yield


@pytest.fixture(scope="session", autouse=True)
def receipts_outside_home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EIGENDECAY_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Run the command line in this process, from an empty folder."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["eigendecay", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        code = stop.value.code
        return Outcome(1, out, err + code) if isinstance(code, str) else Outcome(code, out, err)

    return call
