"""Options of every command that reads embeddings, in the order of ``read_embeddings``."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

FORMATS = ".npy, .npz, .safetensors, .pt, Parquet, CSV, TSV or .xlsx"
MODEL = "model.npz"

EmbeddingsFile = Annotated[Path, typer.Argument(help=f"Embeddings: {FORMATS}.")]
Labels = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="Labels (CSV, .xlsx, ...): one a row, or by id for some rows."
    ),
]
LabelColumn = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The labels' column, unless it has a name like label or y."),
]
IdColumns = Annotated[
    list[str] | None,
    typer.Option("--id-column", metavar="NAME", help="A column that is no feature. Repeatable."),
]
Features = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The features' array, or their columns, such as 'dim_*'."),
]
Pool = Annotated[
    Path | None, typer.Option(metavar="FILE", help="More unlabelled rows from the same encoder.")
]


def file_at(path: Path, name: str) -> Path:
    """``path`` itself, or the file ``name`` in it if it is a folder or has no suffix."""
    return path / name if path.is_dir() or not (path.suffix or path.exists()) else path


def keep_inputs(outputs: Iterable[Path], inputs: Iterable[Path | None]) -> None:
    """Refuse to go on if an output is one of the inputs, under any name."""
    sources = [path for path in inputs if path and path.exists()]
    for output in outputs:
        if output.exists() and any(map(output.samefile, sources)):
            raise ValueError(f"{output} is an input and would be overwritten: choose another --out")
