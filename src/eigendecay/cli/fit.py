"""``eigendecay fit``."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from eigendecay.cli.destinations import (
    PNG,
    Formats,
    Overwrite,
    claim,
    figure_files,
    file_at,
    write_figure,
)
from eigendecay.cli.inputs import (
    MODEL,
    EmbeddingsFile,
    Features,
    IdColumns,
    LabelColumn,
    Labels,
    Match,
    MissingLabels,
    Pool,
)
from eigendecay.cli.output import JsonFlag, note, print_json, print_table


def fit(
    file: EmbeddingsFile,
    labels: Labels = None,
    pool: Pool = None,
    propagate: Annotated[
        bool,
        typer.Option(
            "--propagate",
            help="Propagate labels over the pool's neighbour graph. The model then holds a"
            " projection of the pool's rows.",
        ),
    ] = False,
    beta: Annotated[
        str, typer.Option(help="PMP's exponent, auto, or none to leave the spectrum alone.")
    ] = "auto",
    ridge: Annotated[
        str, typer.Option(help="The penalty sigma^2 on rows of unit length, or auto.")
    ] = "auto",
    loss: Annotated[
        str, typer.Option(help="squared, logistic, or auto, which may blend them.")
    ] = "auto",
    match: Match = None,
    missing: MissingLabels = None,
    label_column: LabelColumn = None,
    id_columns: IdColumns = None,
    features: Features = None,
    out: Annotated[
        str, typer.Option(metavar="PATH", help=f"The model's file, or a folder for {MODEL}.")
    ] = f"out/{MODEL}",
    formats: Formats = PNG,
    overwrite: Overwrite = False,
    as_json: JsonFlag = False,
) -> None:
    """Fit a self-tuned classifier to a few labelled rows and many unlabelled ones.

    Writes the model, and NAME-selection.png beside it.

    The JSON has model, figure, features, labelled, pool, classes, counts, beta, ridge, loss,
    accuracy and reason.
    """
    exponent = None if beta.lower() == "none" else number_or_auto("--beta", beta)
    penalty = number_or_auto("--ridge", ridge)
    path = file_at(out, MODEL)
    pictures = figure_files(path.parent, f"{path.stem}-selection", formats)
    claim({path: is_model} | pictures, [file, labels, pool], overwrite)

    import numpy as np

    from eigendecay.cli.outliers import naming_pool_outliers
    from eigendecay.estimators.classifier.probe import Probe
    from eigendecay.estimators.classifier.reason import GUESSING
    from eigendecay.files.embeddings import read_embeddings, read_pool

    data = read_embeddings(
        file, labels, label_column, id_columns, features, match=match, missing_label=missing or None
    )
    X, y = data.labelled_rows()
    note(f"read {data}")
    rows = read_pool(data, pool, label_column, features)
    model = Probe(exponent, penalty, loss, propagate)
    with naming_pool_outliers(data, pool):
        model.fit(X, y, X_unlabeled=rows, missing_label="")
    if data.columns:
        model.feature_names_in_ = np.array(data.columns, object)
    model.encoder_ = data.encoder
    model.save(path)
    note(f"wrote {path}")

    classes, counts = np.unique(y, return_counts=True)
    pooled = len(data.X if rows is None else rows)
    if as_json:
        if GUESSING in model.selection_.reason:
            note(f"warning: {GUESSING}")
        print_json(
            {"model": str(path), "figure": str(next(iter(pictures))), "features": X.shape[1]}
            | {"labelled": len(y), "pool": pooled, "classes": classes, "counts": counts}
            | {"beta": model.beta_, "ridge": model.ridge_, "loss": model.loss_}
            | {"accuracy": model.selection_.accuracy, "reason": model.selection_.reason}
        )
    else:
        print_table(["class", "labels"], zip(classes, counts, strict=True))
        print(f"\n{len(y):,} labels and a pool of {pooled:,} rows.\n{model.selection_.reason}")

    from eigendecay.paper_figs.selection import selection_figure

    write_figure(selection_figure(model, file.name), pictures)


def is_model(path: Path) -> bool:
    from eigendecay.estimators.classifier.model_file import read_model

    with suppress(ValueError):
        read_model(path)
        return True
    return False


def number_or_auto(option: str, text: str) -> float | str:
    try:
        return text if text == "auto" else float(text)
    except ValueError:
        raise ValueError(f"{option} takes a number or auto, got {text!r}") from None
