"""``eigendecay embed``."""

from pathlib import Path
from typing import Annotated

import typer

from eigendecay.cli.destinations import (
    Overwrite,
    claim,
    file_at,
)
from eigendecay.cli.images import Device, Root
from eigendecay.cli.inputs import LabelColumn, TextColumn
from eigendecay.cli.output import JsonFlag, Seed, note, print_json

EMBEDDINGS = "embeddings.npz"


def embed(
    data: Annotated[
        str,
        typer.Argument(
            help="An image folder, an image .npz, a named set such as cifar10, or a table of texts"
            " (CSV, .xlsx, Parquet, JSON Lines, or .txt with one text per line)."
        ),
    ],
    encoder: Annotated[
        str,
        typer.Option(
            help="A run's folder, a timm or Hugging Face name such as facebook/dinov2-small, a"
            " checkpoint file, barlow-resnet50, simclr-resnet50, swav-resnet50 or mocov3-vit-b16."
            " For texts, a sentence-transformers name or folder."
        ),
    ],
    out: Annotated[
        str, typer.Option(metavar="PATH", help=f"The .npz file, or a folder for {EMBEDDINGS}.")
    ] = EMBEDDINGS,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    id_columns: Annotated[
        list[str] | None,
        typer.Option(
            "--id-column",
            metavar="NAME",
            help="The column that names a table's rows. Repeat it to keep further columns.",
        ),
    ] = None,
    split: Annotated[
        str,
        typer.Option(
            help="train, test, or another split of the set. In a folder without splits, train is"
            " everything."
        ),
    ] = "train",
    size: Annotated[
        int | None,
        typer.Option(
            min=1, help="Image side in pixels. Smaller is faster. Default: the encoder's."
        ),
    ] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, help="Embed a fixed random sample of this many items.")
    ] = None,
    copies: Annotated[
        int,
        typer.Option(
            min=0,
            help="Embed this many random crops and flips per image, as consecutive rows, in place"
            " of its central crop.",
        ),
    ] = 0,
    seed: Seed = 0,
    batch_size: Annotated[
        int | None, typer.Option(min=1, help="Items per batch. Default: set by their size.")
    ] = None,
    precision: Annotated[
        str,
        typer.Option(
            help="float32, or bfloat16, which is faster but adds noise to the weakest directions."
        ),
    ] = "float32",
    device: Device = None,
    root: Root = Path("data"),
    overwrite: Overwrite = False,
    as_json: JsonFlag = False,
) -> None:
    """Write the features of images or texts. Run the same command again to resume.

    The file records the encoder and its preprocessing. Embeddings of other items, or from other
    settings, are replaced only with --overwrite.

    The JSON has out, rows and features.
    """
    from zipfile import ZipFile, is_zipfile

    path = file_at(out, EMBEDDINGS)
    # Embeddings are costly, so `embedding.embed` goes on to check that they are of this very job.
    claim({path: is_zipfile}, [Path(data), Path(encoder)], overwrite)

    from eigendecay.cli.encoders import remember
    from eigendecay.experiments import embedding
    from eigendecay.experiments.runtime.distributed import leads
    from eigendecay.files.encoder_record import read_record

    rows, dim = embedding.embed(
        data,
        encoder,
        path,
        split=split,
        root=root,
        size=size,
        limit=limit,
        copies=copies,
        seed=seed,
        batch_size=batch_size,
        precision=precision,
        device=device or "auto",
        overwrite=overwrite,
        text_column=text_column,
        label_column=label_column,
        id_columns=id_columns,
    )
    if leads() and (record := read_record(path)):
        if record["local"]:
            remember(record, encoder)
        if "column" in record:
            with ZipFile(path) as archive:
                labelled = "y.npy" in archive.namelist()
            labels = "its labels" if labelled else "no labels. If it has any, pass --label-column"
            note(f"embedded column {record['column']!r} of {data}, with {labels}")
        if as_json:
            print_json({"out": str(path), "rows": rows, "features": dim})
        else:
            print(f"{path}: {rows:,} rows of {dim:,} features")
