"""``eigendecay embed``."""

from pathlib import Path
from typing import Annotated

import typer

from eigendecay.cli.destinations import (
    Overwrite,
    claim,
    file_at,
)
from eigendecay.cli.images import Device, Root, Source
from eigendecay.cli.output import JsonFlag, Seed, print_json

EMBEDDINGS = "embeddings.npz"


def embed(
    data: Source,
    encoder: Annotated[
        str,
        typer.Option(
            help="A run's folder, a timm or Hugging Face name such as facebook/dinov2-small, a"
            " checkpoint file, barlow-resnet50, simclr-resnet50, swav-resnet50 or mocov3-vit-b16."
        ),
    ],
    out: Annotated[
        str, typer.Option(metavar="PATH", help=f"The .npz file, or a folder for {EMBEDDINGS}.")
    ] = EMBEDDINGS,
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
        int | None, typer.Option(min=1, help="Embed a fixed random sample of this many images.")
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
        int | None, typer.Option(min=1, help="Images per batch. Default: set by their size.")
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
    """Write the features of images. Run the same command again to resume.

    Embeddings of other images, or from other settings, are replaced only with --overwrite.

    The JSON has out, rows and features.
    """
    from zipfile import is_zipfile

    path = file_at(out, EMBEDDINGS)
    # Embeddings are costly, so `embedding.embed` goes on to check that they are of this very job.
    claim({path: is_zipfile}, [Path(data), Path(encoder)], overwrite)

    from eigendecay.experiments import embedding
    from eigendecay.experiments.runtime.distributed import leads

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
    )
    if leads():
        if as_json:
            print_json({"out": str(path), "rows": rows, "features": dim})
        else:
            print(f"{path}: {rows:,} rows of {dim:,} features")
