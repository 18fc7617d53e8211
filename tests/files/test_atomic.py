"""A file is replaced whole or not at all, and no scratch file outlives the next write."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from eigendecay.files.atomic import atomic

KILLED = """
import os, pathlib, sys
from eigendecay.files.atomic import atomic
with atomic(pathlib.Path(sys.argv[1])) as scratch:
    scratch.write_text("half")
    os._exit(9)
"""


def write(path, text):
    with atomic(path) as scratch:
        scratch.write_text(text)


def names(folder):
    return {path.name for path in folder.iterdir()}


def test_the_next_write_removes_what_a_kill_left_and_nothing_else(tmp_path):
    theirs = {".2024.a[1].csv", ".a[1].csv.swp", ".a[1].csv.eigendecay-scratch-notes"}
    for name in theirs:
        (tmp_path / name).touch()
    assert subprocess.call([sys.executable, "-c", KILLED, tmp_path / "a[1].csv"]) == 9
    assert names(tmp_path) > theirs
    write(tmp_path / "a[1].csv", "whole")
    assert names(tmp_path) == theirs | {"a[1].csv"}


def test_a_live_writer_is_left_alone(tmp_path):
    with atomic(tmp_path / "a") as scratch:
        scratch.write_text("slow")
        write(tmp_path / "a", "quick")
    assert (tmp_path / "a").read_text() == "slow"


def test_threads_write_one_file(tmp_path):
    texts = [f"{number:02}" * 1000 for number in range(60)]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(write, [tmp_path / "a"] * len(texts), texts))
    assert (tmp_path / "a").read_text() in texts
    assert names(tmp_path) == {"a"}


def test_a_failure_keeps_the_old_file(tmp_path):
    write(path := tmp_path / ("a" * 255), "old")
    with pytest.raises(TypeError):
        write(path, None)
    assert (path.read_text(), names(tmp_path)) == ("old", {path.name})


def test_a_link_is_written_through_and_permissions_stay(tmp_path):
    write(target := tmp_path / "disk/a", "old")
    target.chmod(0o640)
    (link := tmp_path / "link").symlink_to("disk/a")
    write(link, "new")
    assert link.is_symlink()
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o640)


def test_a_pipe_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(OSError, match="not a regular file"):
        write(tmp_path / "pipe", "text")
