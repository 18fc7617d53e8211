"""Finding the rows that an id names, however a labelling tool has spelled it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from urllib.parse import unquote

import numpy as np

from eigendecay.arrays import Array
from eigendecay.files.labels.missing import without_point

Places = list[list[range]]  # For each cell, the runs of rows that it could mean.
SUFFIX = re.compile(r"(?<=[^/])\.[A-Za-z]\w{1,3}$")
URL = re.compile(r"(\w+://[^/]*)?/data/(upload/(\d+/)?|local-files/?\?d=)|\w+://[^/]*/")
QUERY = re.compile(r"\?[-\w]+=.*")
PADDING = re.compile(r"(?<![^/])0+(?=\d+$)")
NO_KEY = re.compile(r"[\W_0]")
UPLOAD_PREFIX = re.compile(r"(^|/)[0-9a-f]{8}-(?=[^/]+$)")  # Label Studio's.
EXPORT_SUFFIX = re.compile(r"_([A-Za-z]+)\.rf\.\w+\.\w+$")  # Roboflow's.


def plain(text: str) -> str:
    """What two spellings of one id share, such as 1048 and 1048.0."""
    return unicodedata.normalize("NFC", without_point(text)).replace("\\", "/").removeprefix("./")


def decoded(text: str) -> str:
    """A URL's path, without its query and percent-encoding."""
    if not ("%" in text or "?" in text or "://" in text or text.startswith("/")):
        return text
    text = QUERY.sub("", text[url.end() :] if (url := URL.match(text)) else text)
    return plain(unquote(text))


def is_file(text: str) -> bool:
    return bool(URL.match(text) or SUFFIX.search(decoded(text)))


def are_files(cells: Array) -> bool:
    return 2 * sum(map(is_file, set(cells[:1000]))) > sum(map(bool, cells[:1000]))


def are_numbers(cells: Array) -> bool:
    return 2 * sum(plain(c).isdecimal() for c in cells[:1000]) > sum(map(bool, cells[:1000]))


def is_serial(cells: Array) -> bool:
    """Whether ``cells`` count up from 0 or 1."""
    return any(all(plain(c) == str(n) for n, c in enumerate(cells, first)) for first in (0, 1))


def tails(path: str) -> Iterator[str]:
    """a/b/c, b/c and c."""
    while path:
        yield path
        path = path.partition("/")[2]


def locate(keys: Array, ids: Array, trusted: bool = False) -> Places:
    """The rows with each key as their id, or else with the same file's name.

    Consecutive rows with one id are views of one item, and count as one match. One path must end
    with the other, and all keys must start in the same folder. URLs and ``trusted`` keys may start
    in a folder that the ids call otherwise, or in several if the ids are all in one.
    """
    if np.array_equal(keys, ids) and len(set(keys)) > 1:  # Repeated ids do no harm then.
        return [[range(row, row + 1)] for row in range(len(ids))]
    exact, stop = defaultdict(list), 0
    for text, views in groupby(map(plain, ids)):
        exact[text].append(range(stop, stop := stop + len(list(views))))
    exact.pop("", None)
    names = list(map(plain, keys))
    if all(name in exact for name in names if name):
        return [exact.get(name, []) for name in names]

    spellings = [(name, path := decoded(name), original(path)) for name in names]
    wanted = {file_key(path) for paths in spellings for path in paths[1:]}
    whole: dict[str, list[range]] = defaultdict(list)
    partial: dict[str, list[range]] = defaultdict(list)
    for text, runs in exact.items():
        path = decoded(text)
        for alias in aliases(path) if file_key(path) in wanted else ():
            whole[alias] += runs
            for tail in tails(alias):
                partial[tail] += runs

    def find(paths: tuple[str, ...], anywhere: bool) -> tuple[list[range], str]:
        """The rows, and the folder that was dropped to find them."""
        for path in paths:
            for tail in tails(path):
                bare = SUFFIX.sub("", tail)
                runs = exact.get(tail) or whole.get(tail) or exact.get(bare)
                runs = runs or exact.get(PADDING.sub("", bare))
                if runs := runs or (partial[tail] if anywhere or tail == path else []):
                    return list(dict.fromkeys(runs)), path.removesuffix(tail)
        return [], ""

    anywhere = trusted or any(map(URL.match, names))
    found = [find(paths, anywhere) for paths in spellings]
    usual = min((folder for runs, folder in found if runs), key=len, default="")
    flat = anywhere and len({text.rpartition("/")[0] for text in exact}) == 1
    return [runs if flat or folder == usual else [] for runs, folder in found]


def original(path: str) -> str:
    """The name that a file had before it was uploaded."""
    return EXPORT_SUFFIX.sub(r".\1", UPLOAD_PREFIX.sub(r"\1", path))


def aliases(path: str) -> set[str]:
    """Also as S3 and uploads rename it, without its suffix, and as a spreadsheet shortens 007."""
    bare, uploaded = SUFFIX.sub("", path), re.sub(r"[^-\w./]", "", path.replace(" ", "_"))
    return {path, path.replace(" ", "+"), uploaded, bare, PADDING.sub("", bare)}


def file_key(path: str) -> str:
    """What all aliases of a file share. Indexing only those that are asked for saves memory."""
    return NO_KEY.sub("", path.rpartition("/")[2].partition(".")[0])
