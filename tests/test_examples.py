"""The examples in docstrings and in the manual work."""

import doctest
import re
from importlib import import_module
from pathlib import Path

import pytest

import eigendecay

CHECKOUT = Path(__file__).parents[1]
SELF_CONTAINED = (
    "spectrum",
    "curves",
    "forecast",
    "claims",
    "conjectures",
    "experiments",
    "training-loop",
)
ROOT = Path(eigendecay.__file__).parent
MODULES = sorted(
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in [*ROOT.glob("*.py"), *(p for d in ROOT.iterdir() for p in d.rglob("*.py"))]
    if ">>>" in path.read_text("utf-8")
)


@pytest.mark.parametrize("name", MODULES)
def test_docstring_examples(name):
    outcome = doctest.testmod(import_module(name))
    assert outcome.attempted
    assert not outcome.failed


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{name}.md" for name in SELF_CONTAINED)])
def test_the_manuals_python_runs(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (CHECKOUT / page).read_text("utf-8"), re.DOTALL)
    exec("\n".join(blocks), {})
    printed = capsys.readouterr().out
    assert printed
    assert "nan" not in printed
