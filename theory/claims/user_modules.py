"""The claims in a user's own file or module."""

import re
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from runpy import run_path

from eigendecay.theory.claims.catalogue import CLAIMS, by_id, find
from eigendecay.theory.claims.failures import summary
from eigendecay.theory.claims.record import Claim

SOURCE = re.compile(r"(?P<source>.+\.py|\w+(?:\.\w+)*)(?::(?P<id>.+))?")


def named(name: str) -> list[Claim]:
    """What a word of the command line names: a built-in id, ``FILE.py[:ID]`` or ``MODULE[:ID]``."""
    known, parts = by_id(CLAIMS), SOURCE.fullmatch(name)
    if name.lower() in known:
        return [known[name.lower()]]
    if not parts or not (parts["source"].endswith(".py") or _is_importable(parts["source"])):
        raise ValueError(
            f"unknown statement {name!r}: name a .py file, an importable module or one of"
            f" {', '.join(known)}"
        )
    claims = claims_in(parts["source"])
    if not (wanted := parts["id"]):
        return claims
    return find([wanted if wanted.lower() in by_id(claims) else wanted.replace("_", "-")], claims)


def claims_in(source: str) -> list[Claim]:
    """Run a ``.py`` file or import a module. Give its top-level claims, also from lists."""
    path = Path(source).expanduser() if source.endswith(".py") else None
    if path and not path.is_file():
        raise ValueError(f"there is no file {source}")
    file = str(path) if path else None
    try:
        if path:
            _search_first(path.resolve().parent)
            names = run_path(str(path))
        else:
            file = getattr(find_spec(source), "origin", None)
            names = vars(import_module(source))
    except (Exception, SystemExit) as error:
        raise ValueError(f"cannot import {source}: {summary(error, file)}") from error
    groups = (value if isinstance(value, list | tuple) else [value] for value in names.values())
    claims = [value for group in groups for value in group if isinstance(value, Claim)]
    if not claims:
        raise ValueError(
            f"{source} has no claims: decorate a top-level function with"
            " eigendecay.theory.claims.conjecture"
        )
    return find(claims)


def _is_importable(module: str) -> bool:
    """Whether the module's top-level package exists. This runs no code."""
    _search_first(Path.cwd())
    top = module.partition(".")[0]
    return top in sys.modules or find_spec(top) is not None


def _search_first(folder: Path) -> None:
    """Let the user's code import its neighbours, as it can under ``python``."""
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
