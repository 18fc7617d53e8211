"""``eigendecay predict``."""

import sys
from collections.abc import Iterator
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from eigendecay.cli.destinations import (
    Overwrite,
    claim,
    file_at,
    has_receipt,
    keep_receipt,
)
from eigendecay.cli.images import Device
from eigendecay.cli.inputs import (
    FORMATS,
    MODEL,
    Features,
    IdColumns,
    LabelColumn,
    TextColumn,
)
from eigendecay.cli.output import note


def predict(
    model: Annotated[Path, typer.Argument(help="The file, or the folder, that `fit` wrote.")],
    file: Annotated[
        Path,
        typer.Argument(help=f"A folder of images, a table of texts, or embeddings: {FORMATS}."),
    ],
    probabilities: Annotated[
        bool, typer.Option("--probabilities", help="Add a column with each class's probability.")
    ] = False,
    label_column: LabelColumn = None,
    id_columns: IdColumns = None,
    features: Features = None,
    text_column: TextColumn = None,
    encoder: Annotated[
        str | None,
        typer.Option(
            help="Where the model's encoder is now. Its weights must be the recorded ones."
        ),
    ] = None,
    batch_size: Annotated[
        int | None, typer.Option(min=1, help="Images or texts per batch. Default: by their size.")
    ] = None,
    device: Device = None,
    out: Annotated[
        str | None,
        typer.Option(
            metavar="PATH",
            help="A .csv or .tsv file, or a folder for predictions.csv. Default: standard output.",
        ),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Give each row its likeliest class, that class's probability and a novelty score, as CSV.

    Novelty is higher for rows unlike every class. A model of format version 1 gives none.

    Images and texts are embedded first, with the encoder and preprocessing that the model records.
    Embeddings from any other are refused.
    """
    model = model / MODEL if model.is_dir() else model
    path = None if out is None else file_at(out, "predictions.csv")
    if path and path.suffix.lower() not in (".csv", ".tsv"):
        raise ValueError(f"--out must be a .csv or .tsv file or a folder, got {path}")

    from eigendecay.arrays import row_blocks
    from eigendecay.cli.items import Items
    from eigendecay.estimators.classifier.probe import Probe
    from eigendecay.files.embeddings import Embeddings
    from eigendecay.files.predictions import holds_rows, prediction_rows, save_rows, write_rows

    @cache
    def inputs() -> tuple[Probe, Embeddings]:
        roles = label_column, id_columns, features, text_column
        items = Items(file, *roles, encoder, batch_size, device or "auto")
        return (classifier := Probe.load(model)), items.for_model(classifier, model)

    def rows() -> Iterator[list[str]]:
        classifier, data = inputs()
        blocks = list(row_blocks(data.X, 2**19))
        # From float32 rows, the last of the six digits would depend on the rows beside them.
        chances = (classifier.predict_proba(data.X[block].astype(float)) for block in blocks)
        scores = (classifier.novelty(data.X[block]) for block in blocks)
        novelty = scores if classifier.has_novelty_ else None
        ids = dict(data.ids)
        empty = ids.pop("empty") == "True" if data.encoder and "empty" in ids else None
        return prediction_rows(ids, classifier.classes_, chances, probabilities, novelty, empty)

    if path is None:
        write_rows(sys.stdout, rows())
        return
    # Corrected predictions look like ours, so only a receipt or equal content shows that they are.
    claim({path: lambda old: has_receipt(old) or holds_rows(old, rows())}, [model, file], overwrite)
    classifier, data = inputs()
    texts = chain(data.ids, map(str, classifier.classes_), *data.ids.values())
    save_rows(path, rows(), all(map(str.isascii, texts)))
    keep_receipt(path)
    note(f"wrote {path}")
