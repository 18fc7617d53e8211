"""The reference has every public name and command, and each stored format's version."""

import re
from io import StringIO
from pathlib import Path
from pkgutil import resolve_name

import pytest
from sphinx.application import Sphinx
from sphinx.util.docutils import docutils_namespace
from typer.main import get_command

import eigendecay
from eigendecay.cli import app

pytestmark = pytest.mark.filterwarnings("ignore::sphinx.deprecation.RemovedInSphinx11Warning")

CHECKOUT = Path(__file__).parents[1]
ROOT = Path(eigendecay.__file__).parent
EXPORTING_PACKAGES = [
    ".".join(path.parent.relative_to(ROOT.parent).parts)
    for path in [ROOT / "__init__.py", *(p for d in ROOT.iterdir() for p in d.rglob("__init__.py"))]
    if "__all__" in path.read_text("utf-8")
]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """What Sphinx knows after reading the reference pages alone."""
    out = tmp_path_factory.mktemp("site")
    without_navigation = {
        "extensions": ["myst_parser", "sphinx.ext.autodoc"],
        "include_patterns": ["docs/reference/*.md"],
        "root_doc": "docs/reference/api",
    }
    with docutils_namespace():
        sphinx = Sphinx(
            CHECKOUT, CHECKOUT / "docs", out, out, "dummy", without_navigation, None, StringIO()
        )
        sphinx.build()
    return sphinx.env


@pytest.fixture(scope="module")
def documented(built):
    return {name for name, entry in built.domains["py"].objects.items() if not entry.aliased}


def test_every_released_name_is_documented_under_its_path(documented):
    released = (CHECKOUT / "tests/data/released-names.txt").read_text("utf-8").splitlines()
    assert not {line.partition("(")[0] for line in released} - documented


@pytest.mark.parametrize("package", EXPORTING_PACKAGES)
def test_every_exported_name_is_documented(package, documented):
    for name in resolve_name(package).__all__:
        namesakes = [resolve_name(path) for path in documented if path.endswith(f".{name}")]
        assert resolve_name(f"{package}:{name}") in namesakes, f"api.md lacks {package}.{name}"


def test_every_option_is_documented_under_its_command(built):
    page = built.get_doctree("docs/reference/commands")
    sections = {node[0].astext(): node.astext() for node in page[0] if node.tagname == "section"}
    for name, command in get_command(app).commands.items():
        options = {flag for each in command.params for flag in each.opts if flag.startswith("--")}
        assert options <= set(re.findall(r"--[\w-]+", sections[name]))


@pytest.mark.parametrize(
    ("title", "constant"),
    [
        ("A classifier", "estimators.classifier.model_file.VERSION"),
        ("Embeddings", "files.encoder_record.FORMAT_VERSION"),
        ("A training run", "experiments.runs.FORMAT_VERSION"),
        ("A study's result", "experiments.result.FORMAT_VERSION"),
    ],
)
def test_each_format_has_its_version(title, constant):
    page = (CHECKOUT / "docs/reference/formats.md").read_text("utf-8")
    assert f"| {title} | {resolve_name(f'eigendecay.{constant}')} |" in page
