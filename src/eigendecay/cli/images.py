"""Options of the commands that read images."""

from pathlib import Path
from typing import Annotated

import typer

Source = Annotated[
    str,
    typer.Argument(
        help="An image folder, an image .npz, or cifar10, cifar100, stl10, mnist, fashion-mnist,"
        " flowers102, stanford-cars, imagenet, imagenetv2 or the synthetic gratings."
    ),
]
Root = Annotated[Path, typer.Option(metavar="FOLDER", help="Where the named image sets are kept.")]
Device = Annotated[str | None, typer.Option(help="auto (the default), cpu, cuda or cuda:N.")]
