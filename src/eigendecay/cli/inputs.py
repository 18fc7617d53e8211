"""Options of every command that reads embeddings, in the order of ``read_embeddings``."""

from pathlib import Path
from typing import Annotated

import typer

FORMATS = ".npy, .npz, .safetensors, .pt, Parquet, CSV, TSV or .xlsx"
MODEL = "model.npz"

EmbeddingsFile = Annotated[Path, typer.Argument(help=f"Embeddings: {FORMATS}.")]
Labels = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        help="Labels (CSV, .xlsx, ...): one per row, or by id for some rows. They replace any in"
        " the embeddings file.",
    ),
]
LabelColumn = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The labels' column, unless it has a name like label or y."),
]
IdColumns = Annotated[
    list[str] | None,
    typer.Option("--id-column", metavar="NAME", help="A column that is not a feature. Repeatable."),
]
Features = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The features' array, or their columns, such as 'dim_*'."),
]
Pool = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="More rows from the same encoder. Their labels are ignored."),
]
