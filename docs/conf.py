"""Sphinx's settings for the manual, and the hooks that generate its two references.

The source folder is the repository's root, so that a link means the same here as on GitHub.
"""

import re
import subprocess
import sys
from types import ModuleType

from pygments.lexers.special import TextLexer
from sphinx.application import Sphinx

import eigendecay

project = "eigendecay"
release = eigendecay.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx_external_toc"]

include_patterns = ["README.md", "CHANGELOG.md", "docs/**.md", "src/eigendecay/data/README.md"]
exclude_patterns = [".*", "data", "out", "runs", "site"]  # Large folders that need no search.
external_toc_path = "docs/contents.yml"

nitpicky = True
default_role = "py:obj"  # In a docstring, `name` is a link and ``name`` is plain code.
smartquotes = False  # They would turn an option's two hyphens into a dash.
myst_heading_anchors = 4  # The anchors that GitHub gives to headings.

autodoc_member_order = "bysource"
autodoc_typehints = "none"

html_theme = "furo"
html_show_copyright = False
html_show_sourcelink = False


def add_commands(app: Sphinx, page: str, source: list[str]) -> None:
    """Put the help of every command, as Typer writes it, at the end of the command reference."""
    if page == "docs/reference/commands":
        typer = [sys.executable, "-m", "typer", "eigendecay.cli", "utils", "docs"]
        text = subprocess.check_output([*typer, "--name", project], text=True)
        source[0] += re.sub(r"(?m)^#+ `(?:eigendecay )?(.*)`$", r"\n## \1", text)


def link(name: str, value: object) -> str:
    """Two classes may share a name, so a class is linked by its full path."""
    return f"`~{value.__module__}.{name}`" if isinstance(value, type) else f"`.{name}`"


def add_exports(
    app: Sphinx, kind: str, name: str, documented: object, options: object, lines: list[str]
) -> None:
    """Link to each name that a package exports. One that has no entry is a missing reference."""
    if isinstance(documented, ModuleType) and hasattr(documented, "__all__"):
        links = ", ".join(
            link(export, getattr(documented, export)) for export in documented.__all__
        )
        lines += ["", f"Import from ``{name}``: {links}.", ""]


def format_sections(
    app: Sphinx, kind: str, name: str, documented: object, options: object, lines: list[str]
) -> None:
    """Show a docstring's underlined headings as rubrics, and ``name : text`` lines as a list."""
    text = re.sub(r"(?m)^(\w.*)\n-{3,}$", r".. rubric:: \1\n", "\n".join(lines))
    lines[:] = re.sub(r"(?m)^(\w+(?:, \w+)*) : ", r"-   ``\1``: ", text).split("\n")


def setup(app: Sphinx) -> None:
    app.add_lexer("csv", TextLexer)
    app.connect("source-read", add_commands)
    app.connect("autodoc-process-docstring", add_exports)
    app.connect("autodoc-process-docstring", format_sections)
