"""The reference lists every public name, command, option and format, and nothing that is gone."""

import dataclasses
import inspect
import re
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

import pytest
from typer.main import get_command

import eigendecay
from eigendecay.cli import app

CHECKOUT = Path(__file__).parents[1]
PACKAGE = Path(eigendecay.__file__).parent
COMMANDS = get_command(app).commands
OPTION = r"--[a-z][a-z-]*"


def sections(page):
    text = (CHECKOUT / "docs" / "reference" / page).read_text("utf-8")
    _, *parts = re.split(r"^## `?(.*?)`?$", text, flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def rows(section):
    """The first two cells of each table row that starts with code."""
    return re.findall(r"^\| (`.*?) \| (.*?) \|", section, re.MULTILINE)


API = {
    f"{module}.{name}": (arguments, about)
    for module, section in sections("api.md").items()
    for names, about in rows(section)
    for name, arguments in re.findall(r"`([\w.]+)(\(.*?\))?`", names)
}


def signature(function):
    """As the reference prints it: with no annotations, ``self`` or single quotes."""
    parameters = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return str(inspect.Signature(bare)).replace("'", '"').replace("PosixPath", "Path")


def test_every_exported_name_is_listed():
    folders = [PACKAGE, *(p.parent for d in PACKAGE.iterdir() for p in d.rglob("__init__.py"))]
    packages = [".".join(folder.relative_to(PACKAGE.parent).parts) for folder in folders]
    exported = {
        f"{p}.{name}" for p in packages for name in vars(import_module(p)).get("__all__", ())
    }
    assert {"eigendecay.PMP", "eigendecay.sim.regions.partition"} <= exported
    assert exported - API.keys() == set()


def test_every_name_that_the_manual_imports_is_listed():
    listed = [resolve_name(name) for name in API]
    for page in [CHECKOUT / "README.md", *CHECKOUT.glob("docs/**/*.md")]:
        lines = re.findall(r"^from (eigendecay\S*) import (.*)", page.read_text("utf-8"), re.M)
        for module, names in lines:
            for name in names.split(", "):
                found = resolve_name(f"{module}.{name}")
                assert inspect.ismodule(found) or found in listed, f"{page.name} imports {name}"


def test_signatures_and_fields_are_the_real_ones():
    for name, (arguments, about) in API.items():
        found = resolve_name(name)
        if arguments or inspect.isroutine(found):
            assert arguments == signature(found), name
        elif dataclasses.is_dataclass(found) and found.__name__ != "Config":
            fields = {f.name for f in dataclasses.fields(found) if f.repr and f.name[0] != "_"}
            assert fields <= set(re.findall(r"`(\w+)`", about)), name


def test_every_command_is_listed():
    assert list(sections("commands.md")) == ["Shared options", *COMMANDS]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_is_listed_and_explained(command):
    page = sections("commands.md")
    names = [name for p in COMMANDS[command].params for name in (p.opts[0], *p.secondary_opts)]
    options = {name for name in names if name.startswith("--")}
    own, shared = (
        {option for first, _ in rows(page[title]) for option in re.findall(OPTION, first)}
        for title in (command, "Shared options")
    )
    assert set(re.findall(OPTION, page[command].split("```")[1])) == options
    assert own <= options <= own | shared


@pytest.mark.parametrize(
    ("title", "constant"),
    [
        ("A classifier", "estimators.model_file.VERSION"),
        ("Embeddings", "experiments.embedding.FORMAT_VERSION"),
        ("A training run", "experiments.runs.FORMAT_VERSION"),
        ("A study's result", "experiments.result.FORMAT_VERSION"),
    ],
)
def test_each_format_has_its_version(title, constant):
    page = (CHECKOUT / "docs/reference/formats.md").read_text("utf-8")
    assert f"| {title} | {resolve_name(f'eigendecay.{constant}')} |" in page
