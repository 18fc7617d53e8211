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
from eigendecay.cli.inputs import (
    MODEL,
    EmbeddingsFile,
    Features,
    IdColumns,
    LabelColumn,
)
from eigendecay.cli.output import note


def predict(
    model: Annotated[Path, typer.Argument(help="The file, or the folder, that `fit` wrote.")],
    file: EmbeddingsFile,
    probabilities: Annotated[
        bool, typer.Option("--probabilities", help="Add a column with each class's probability.")
    ] = False,
    label_column: LabelColumn = None,
    id_columns: IdColumns = None,
    features: Features = None,
    out: Annotated[
        str | None,
        typer.Option(
            metavar="PATH",
            help="A .csv or .tsv file, or a folder for predictions.csv. Default: standard output.",
        ),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Give each row its likeliest class and that class's probability, as CSV."""
    model = model / MODEL if model.is_dir() else model
    path = None if out is None else file_at(out, "predictions.csv")
    if path and path.suffix.lower() not in (".csv", ".tsv"):
        raise ValueError(f"--out must be a .csv or .tsv file or a folder, got {path}")

    from eigendecay.arrays import row_blocks
    from eigendecay.estimators.classifier.probe import Probe
    from eigendecay.files.embeddings import Embeddings, read_unlabelled
    from eigendecay.files.predictions import holds_rows, prediction_rows, save_rows, write_rows

    @cache
    def inputs() -> tuple[Probe, Embeddings]:
        classifier = Probe.load(model)
        columns = tuple(getattr(classifier, "feature_names_in_", ())) or None
        data = read_unlabelled(file, label_column, id_columns, features, columns)
        return classifier, data.aligned(classifier.n_features_in_, columns, "the model")

    def rows() -> Iterator[list[str]]:
        classifier, data = inputs()
        blocks = (classifier.predict_proba(data.X[block]) for block in row_blocks(data.X, 2**21))
        return prediction_rows(data.ids, classifier.classes_, blocks, probabilities)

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
