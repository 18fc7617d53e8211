"""``eigendecay fit``."""

from pathlib import Path
from typing import Annotated

import typer

from eigendecay.cli.inputs import (
    MODEL,
    EmbeddingsFile,
    Features,
    IdColumns,
    LabelColumn,
    Labels,
    Pool,
    file_at,
    keep_inputs,
)
from eigendecay.cli.output import JsonFlag, note, print_json, print_table, write_figure


def fit(
    file: EmbeddingsFile,
    labels: Labels = None,
    pool: Pool = None,
    propagate: Annotated[
        bool, typer.Option("--propagate", help="Let the unlabelled rows' neighbour graph vote.")
    ] = False,
    beta: Annotated[str, typer.Option(help="PMP's exponent, none or auto.")] = "auto",
    ridge: Annotated[str, typer.Option(help="sigma^2 on rows of unit length, or auto.")] = "auto",
    loss: Annotated[str, typer.Option(help="squared, logistic or auto.")] = "auto",
    label_column: LabelColumn = None,
    id_columns: IdColumns = None,
    features: Features = None,
    out: Annotated[Path, typer.Option(help="The model's file, or a folder.")] = Path("out", MODEL),
    as_json: JsonFlag = False,
) -> None:
    """Fit a self-tuned classifier to a few labelled rows and many unlabelled ones."""
    exponent = None if beta.lower() == "none" else number_or_auto("--beta", beta)
    penalty = number_or_auto("--ridge", ridge)
    out = file_at(out, MODEL)
    picture = out.with_name(f"{out.stem}-selection.png")
    keep_inputs([out, picture], [file, labels, pool])

    import numpy as np

    from eigendecay.estimators.classifier.probe import Probe
    from eigendecay.files.embeddings import read_embeddings, read_pool

    data = read_embeddings(file, labels, label_column, id_columns, features)
    X, y = data.labelled_rows()
    note(f"read {data}")
    rows = read_pool(data, pool, label_column, features)
    model = Probe(exponent, penalty, loss, propagate).fit(X, y, X_unlabeled=rows)
    if data.columns:
        model.feature_names_in_ = np.array(data.columns, object)
    model.save(out)
    note(f"wrote {out}")

    classes, counts = np.unique(y, return_counts=True)
    pooled = len(data.X if rows is None else rows)
    if as_json:
        print_json(
            {"model": str(out), "figure": str(picture), "features": X.shape[1]}
            | {"labelled": len(y), "pool": pooled, "classes": classes, "counts": counts}
            | {"beta": model.beta_, "ridge": model.ridge_, "loss": model.loss_}
            | {"accuracy": model.selection_.accuracy, "reason": model.selection_.reason}
        )
    else:
        print_table(["class", "labels"], zip(classes, counts, strict=True))
        print(f"\n{len(y):,} labels and a pool of {pooled:,} rows.\n{model.selection_.reason}")

    from eigendecay.paper_figs.selection import selection_figure

    write_figure(selection_figure(model, file.name), picture)


def number_or_auto(option: str, text: str) -> float | str:
    try:
        return text if text == "auto" else float(text)
    except ValueError:
        raise ValueError(f"{option} takes a number or auto, got {text!r}") from None
