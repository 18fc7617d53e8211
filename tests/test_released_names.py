"""Every name that a release documented still imports, and takes the arguments that it took."""

import inspect
from importlib import import_module
from pathlib import Path

import pytest

RELEASED = (Path(__file__).parent / "data/released-names.txt").read_text("utf-8").splitlines()


def imported(name):
    """As ``from module import Name`` finds it, then its attribute if it is a method."""
    module, _, last = name.rpartition(".")
    is_method = module.rpartition(".")[2][0].isupper()
    if is_method:
        return getattr(imported(module), last)
    return getattr(__import__(module, fromlist=[last]), last)


@pytest.mark.parametrize("entry", RELEASED, ids=lambda entry: entry.partition("(")[0])
def test_a_released_call_still_binds(entry):
    name, bracket, arguments = entry.partition("(")
    found = imported(name)
    if not bracket:
        return
    then = inspect.signature(eval(f"lambda {arguments[:-1]}: None")).parameters.values()
    now = [p for p in inspect.signature(found).parameters.values() if p.name != "self"]
    positional = [p.name for p in then if p.kind is p.POSITIONAL_OR_KEYWORD]
    assert [p.name for p in now if p.kind is p.POSITIONAL_OR_KEYWORD][
        : len(positional)
    ] == positional
    assert {p.name for p in then} <= {p.name for p in now}
    assert {p.name for p in now if p.default is p.empty} <= {
        p.name for p in then if p.default is p.empty
    }


@pytest.mark.parametrize("package", ["", ".estimators", ".experiments", ".files", ".paper_figs"])
def test_a_package_shows_its_public_names(package):
    module = import_module(f"eigendecay{package}")
    assert module.__all__
    assert all(callable(getattr(module, name)) for name in module.__all__)
