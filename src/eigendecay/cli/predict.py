"""``eigendecay predict``."""

import sys
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from eigendecay.cli.inputs import (
    MODEL,
    EmbeddingsFile,
    Features,
    IdColumns,
    LabelColumn,
    file_at,
    keep_inputs,
)
from eigendecay.cli.output import note


def predict(
    model: Annotated[Path, typer.Argument(help="The file, or the folder, that `fit` wrote.")],
    file: EmbeddingsFile,
    probabilities: Annotated[
        bool, typer.Option("--probabilities", help="Add a column for every class.")
    ] = False,
    label_column: LabelColumn = None,
    id_columns: IdColumns = None,
    features: Features = None,
    out: Annotated[
        Path | None, typer.Option(help="A .csv or .tsv file. Default: standard output.")
    ] = None,
) -> None:
    """Give each row its likeliest class and that class's probability, as CSV."""
    model = file_at(model, MODEL)
    if out is not None:
        out = file_at(out, "predictions.csv")
        keep_inputs([out], [model, file])
        if out.suffix.lower() not in (".csv", ".tsv"):
            raise ValueError(f"--out must be a .csv or .tsv file or a folder, got {out}")

    from eigendecay.arrays import row_blocks
    from eigendecay.estimators.classifier.probe import Probe
    from eigendecay.files.embeddings import read_unlabelled
    from eigendecay.files.predictions import prediction_rows, save_rows, write_rows

    classifier = Probe.load(model)
    columns = tuple(getattr(classifier, "feature_names_in_", ())) or None
    data = read_unlabelled(file, label_column, id_columns, features, columns)
    data = data.aligned(classifier.n_features_in_, columns, "the model")
    blocks = (classifier.predict_proba(data.X[rows]) for rows in row_blocks(data.X, 2**21))
    rows = prediction_rows(data.ids, classifier.classes_, blocks, probabilities)
    if out is None:
        write_rows(sys.stdout, rows)
    else:
        texts = chain(data.ids, map(str, classifier.classes_), *data.ids.values())
        save_rows(out, rows, all(map(str.isascii, texts)))
        note(f"wrote {out}")
