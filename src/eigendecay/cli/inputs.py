"""Options of every command that reads embeddings, in the order of ``read_embeddings``."""

from pathlib import Path
from typing import Annotated

import typer

FORMATS = ".npy, .npz, .safetensors, .pt, Parquet, CSV, JSON Lines, .xlsx, or a folder of shards"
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
Match = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="The column of --labels that names the rows, or 'order' to match by row order.",
    ),
]
MissingLabels = Annotated[
    list[str] | None,
    typer.Option(
        "--missing-label",
        metavar="VALUE",
        help="A value that means no label, in place of N/A, ? and the like. Repeatable. With '',"
        " every value is a class.",
    ),
]
KeepOutliers = Annotated[
    bool, typer.Option("--keep-outliers", help="Also count rows that lie far from all the others.")
]
LabelColumn = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The labels' column, unless it has a name like label or y."),
]
IdColumns = Annotated[
    list[str] | None,
    typer.Option("--id-column", metavar="NAME", help="A column that is not a feature. Repeatable."),
]
TextColumn = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The texts' column, if more than one could hold them."),
]
Features = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The features' array, or their columns, such as 'dim_*'."),
]
Pool = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="More rows from the same encoder. Their labels are ignored."),
]
