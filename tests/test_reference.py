"""The reference gives each stored format's version."""

from pathlib import Path
from pkgutil import resolve_name

import pytest

CHECKOUT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("title", "constant"),
    [
        ("A classifier", "estimators.classifier.model_file.VERSION"),
        ("Embeddings", "experiments.embedding.FORMAT_VERSION"),
        ("A training run", "experiments.runs.FORMAT_VERSION"),
        ("A study's result", "experiments.result.FORMAT_VERSION"),
    ],
)
def test_each_format_has_its_version(title, constant):
    page = (CHECKOUT / "docs/reference/formats.md").read_text("utf-8")
    assert f"| {title} | {resolve_name(f'eigendecay.{constant}')} |" in page
