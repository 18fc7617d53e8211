"""``eigendecay fit``."""

import math
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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

if TYPE_CHECKING:
    from eigendecay.arrays import IntArray
    from eigendecay.estimators.classifier.probe import Probe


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
    balanced: Annotated[
        bool,
        typer.Option(
            "--balanced",
            help="Make every class's recall count equally, however rare the class is in the pool.",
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

    Writes the model, with NAME-selection.png and NAME-confusion.png beside it.

    The JSON has model, figure, confusion_figure, features, labelled, pool, classes, counts,
    shares, recall, beta, ridge, loss, accuracy, balanced_accuracy, confusion, propagate_gain and
    reason.
    """
    exponent = None if beta.lower() == "none" else number_or_auto("--beta", beta)
    penalty = number_or_auto("--ridge", ridge)
    path = file_at(out, MODEL)
    pictures = figure_files(path.parent, f"{path.stem}-selection", formats)
    confusions = figure_files(path.parent, f"{path.stem}-confusion", formats)
    claim({path: is_model} | pictures | confusions, [file, labels, pool], overwrite)

    import numpy as np

    from eigendecay.cli.labels import training_rows
    from eigendecay.cli.outliers import naming_pool_outliers
    from eigendecay.estimators.classifier.probe import Probe
    from eigendecay.files.embeddings import read_embeddings, read_pool

    data = read_embeddings(
        file, labels, label_column, id_columns, features, match=match, missing_label=missing or None
    )
    X, y = training_rows(data, labels)
    note(f"read {data}")
    rows = read_pool(data, pool, label_column, features)
    model = Probe(exponent, penalty, loss, propagate, "balanced" if balanced else None)
    with naming_pool_outliers(data, pool):
        model.fit(X, y, X_unlabeled=rows, missing_label="", try_graph=True)
    if data.columns:
        model.feature_names_in_ = np.array(data.columns, object)
    model.encoder_ = data.encoder
    model.save(path)
    note(f"wrote {path}")

    counts = np.unique(y, return_counts=True)[1]
    pooled = len(data.X if rows is None else rows)
    if as_json:
        for doubt in model.selection_.doubts:
            note(f"warning: {doubt}")
        print_json(
            {"model": str(path), "figure": str(next(iter(pictures)))}
            | {"confusion_figure": str(next(iter(confusions))), "features": X.shape[1]}
            | {"labelled": len(y), "pool": pooled, "classes": model.classes_, "counts": counts}
            | findings(model)
        )
    else:
        print_findings(model, counts, pooled)

    from eigendecay.paper_figs.confusion import confusion_figure
    from eigendecay.paper_figs.selection import selection_figure

    write_figure(selection_figure(model, file.name), pictures)
    write_figure(confusion_figure(model, file.name), confusions)


def findings(model: "Probe") -> dict[str, object]:
    selection, classes = model.selection_, model.classes_.tolist()
    confusion = [
        {"label": classes[label], "predicted": classes[found], "count": count}
        for (label, found), count in sorted(Counter(selection.outcomes).items())
    ]
    return (
        {"shares": model.class_shares_, "recall": selection.recall}
        | {"beta": model.beta_, "ridge": model.ridge_, "loss": model.loss_}
        | {"accuracy": selection.accuracy, "balanced_accuracy": selection.balanced_accuracy}
        | {"confusion": confusion, "propagate_gain": selection.graph_gain}
        | {"reason": selection.reason}
    )


def print_findings(model: "Probe", counts: "IntArray", pooled: int) -> None:
    selection, shares = model.selection_, model.class_shares_
    assert shares is not None
    recall = ["-" if math.isnan(found) else f"{found:.0%}" for found in selection.recall]
    lines = zip(model.classes_, counts, map("{:.1%}".format, shares), recall, strict=True)
    print_table(["class", "labels", "share of pool", "recall"], lines)
    print(f"\n{counts.sum():,} labels and a pool of {pooled:,} rows.\n{selection.reason}")
    print(on_recall(model, counts))
    missed = (selection.recall < 0.5) & (shares < shares.max() / 2)
    if missed.any() and model.class_weight is None:
        print("Rare classes are often missed. --balanced finds more, with more false alarms.")
    if not model.propagate:
        print(on_propagating(selection.graph_gain))


def on_recall(model: "Probe", counts: "IntArray") -> str:
    import numpy as np

    from eigendecay.files.errors import some

    balanced, classes = model.selection_.balanced_accuracy, model.classes_
    if balanced is None:
        scarce = classes[counts == 1] if 1 in counts else classes
        return f"To estimate accuracy and recall, label more rows of {some(scarce)}."
    unknown = classes[np.isnan(model.selection_.recall)]
    gap = f" It leaves out {some(unknown)}, with too few labels." if len(unknown) else ""
    return f"Balanced accuracy, the mean recall, is {balanced:.1%}.{gap}"


def on_propagating(gain: float | None) -> str:
    from eigendecay.estimators.classifier.graph_gain import MOST_LABELS

    if gain is None:
        return (
            f"What --propagate would add is estimated only from up to {MOST_LABELS:,} labels, with "
            "some held out, and at least as many unlabelled rows."
        )
    points = round(100 * gain)
    amount = f"about {points} points of" if points > 1 else "little or no"
    return f"--propagate would add {amount} accuracy."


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
