"""``eigendecay embed``."""

from pathlib import Path
from typing import Annotated

import typer

from eigendecay.cli.images import Device, Root, Source
from eigendecay.cli.output import JsonFlag, Seed, print_json


def embed(
    data: Source,
    encoder: Annotated[
        str,
        typer.Option(
            help="A run's folder, a timm or Hugging Face name such as facebook/dinov2-small, a"
            " checkpoint file, barlow-resnet50, simclr-resnet50, swav-resnet50 or mocov3-vit-b16."
        ),
    ],
    out: Annotated[Path, typer.Option(help="The .npz file to write.")] = Path("embeddings.npz"),
    split: Annotated[str, typer.Option(help="train, test, or another of the set's.")] = "train",
    size: Annotated[
        int | None, typer.Option(min=1, help="Image side, if not the encoder's.")
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Embed a sample of this many.")] = None,
    copies: Annotated[
        int, typer.Option(min=0, help="Embed this many random crops and flips of each image.")
    ] = 0,
    seed: Seed = 0,
    batch_size: Annotated[int | None, typer.Option(min=1, help="Images at a time.")] = None,
    precision: Annotated[str, typer.Option(help="float32, or the faster bfloat16.")] = "float32",
    device: Device = None,
    root: Root = Path("data"),
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace another file.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Write the features of images. Run the same command again to resume."""
    if out.exists() and Path(data).exists() and out.samefile(data):
        raise ValueError(f"{out} holds the images: choose another --out")

    from eigendecay.experiments import embedding
    from eigendecay.experiments.runtime.distributed import leads

    rows, dim = embedding.embed(
        data,
        encoder,
        out,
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
            print_json({"out": str(out), "rows": rows, "features": dim})
        else:
            print(f"{out}: {rows:,} rows of {dim:,} features")
