"""``eigendecay curves``."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eigendecay.cli.destinations import (
    PNG,
    FigureFolder,
    Formats,
    Overwrite,
    claim,
    figure_files,
    write_figure,
)
from eigendecay.cli.inputs import (
    EmbeddingsFile,
    Features,
    IdColumns,
    KeepOutliers,
    LabelColumn,
    Labels,
    Match,
    MissingLabels,
)
from eigendecay.cli.output import (
    JsonFlag,
    Seed,
    Sizes,
    note,
    numbers,
    print_json,
    print_table,
)

if TYPE_CHECKING:
    from eigendecay.estimators.comparison.results import Curves

TASK_KEYS = "eigenvalues", "target_power", "noise", "tail", "largest_size"


def curves(
    file: EmbeddingsFile,
    sizes: Sizes = None,
    betas: Annotated[
        str | None,
        typer.Option(
            metavar="LIST",
            help="PMP's exponents, one curve each. Default: 0,1,2, or none with --kernel.",
        ),
    ] = None,
    kernels: Annotated[
        list[str] | None,
        typer.Option(
            "--kernel",
            metavar="LIST",
            help="linear, rbf, laplace, ntk or nngp, one curve each. rbf:2.5 sets a bandwidth and"
            " ntk:3 a depth. With precomputed, the file holds a Gram matrix. Repeatable.",
        ),
    ] = None,
    standardize: Annotated[
        bool, typer.Option(help="First give each feature mean 0 and variance 1.")
    ] = True,
    ridge: Annotated[
        float | None,
        typer.Option(
            help="sigma^2, added to the Gram matrix's diagonal. Default: the best in theory."
        ),
    ] = None,
    repeats: Annotated[
        int, typer.Option(help="Training subsets per size, in each of 4 folds.")
    ] = 8,
    labels: Labels = None,
    match: Match = None,
    missing: MissingLabels = None,
    label_column: LabelColumn = None,
    id_columns: IdColumns = None,
    features: Features = None,
    keep_outliers: KeepOutliers = False,
    seed: Seed = 0,
    out: FigureFolder = Path("out"),
    formats: Formats = PNG,
    overwrite: Overwrite = False,
    as_json: JsonFlag = False,
) -> None:
    """Plot predicted against observed learning curves, for any kernel, before and after PMP.

    Writes curves.png. By default there are 12 sizes, from 10 up to half the labelled rows, but at
    most 8,000, or 2,000 for a kernel other than linear.

    The JSON has the fields of Curves for the first curve. Its key pmp lists that kernel's curves
    after PMP, and kernels lists the other kernels in the same form. The key crossings has the
    fields of each Crossing, and best names the curve with the lowest error at each size.
    """
    pictures = figure_files(out, "curves", formats)
    claim(pictures, [file, labels], overwrite)

    import numpy as np

    from eigendecay.cli.outliers import naming_outliers
    from eigendecay.estimators.comparison.curves import compare_curves
    from eigendecay.estimators.comparison.inputs import ask_if_gram
    from eigendecay.estimators.comparison.kernels import choices
    from eigendecay.files.embeddings import read_embeddings

    counts = numbers("--sizes", sizes) or None
    exponents = None if betas is None else numbers("--betas", betas)
    names = choices([name.strip() for name in ",".join(kernels).split(",")]) if kernels else None
    data = read_embeddings(
        file, labels, label_column, id_columns, features, match=match, missing_label=missing or None
    )
    if names is None:
        ask_if_gram(file, data.X, "--kernel {}")
    X, y = data.labelled_rows()
    as_X, pool = data.labelled, None
    if not data.labelled.all() and names is None:
        pool = data.X[~as_X]
    elif not data.labelled.all():  # A Gram matrix must stay whole, and its rows keep their numbers.
        X, as_X = data.X, np.ones(len(data.X), bool)
        y = np.where(data.labelled, np.asarray(data.y, str), "")
    with naming_outliers(data, as_X, ~as_X):
        found = compare_curves(
            X,
            y,
            counts,
            betas=exponents,
            ridge=ridge,
            repeats=repeats,
            seed=seed,
            X_unlabeled=pool,
            missing_label="",
            keep_outliers=keep_outliers,
            kernel=names,
            standardize=standardize,
            progress=True,
        )
    note(f"read {data}")
    if as_json:
        print_json(_as_json(found))
    else:
        print_curves(found)
        _print_ranking(found)

    from eigendecay.paper_figs.curves import curves_figure

    write_figure(curves_figure(found, file.name), pictures)


def _as_json(found: Sequence["Curves"]) -> dict[str, Any]:
    from eigendecay.estimators.comparison.results import crossings

    kernels: list[dict[str, Any]] = []
    for curve in found:
        task = {key: getattr(curve.task, key) for key in TASK_KEYS}
        entry = {"name": curve.name} | vars(curve) | {"task": task}
        if curve.beta is None:
            kernels.append(entry | {"pmp": []})
        else:
            kernels[-1]["pmp"].append(entry)
    ranking = {"crossings": list(map(asdict, crossings(found))), "best": _best(found)}
    return kernels[0] | {"kernels": kernels[1:]} | ranking


def _best(found: Sequence["Curves"]) -> dict[str, list[str]]:
    """The name of the curve with the lowest error at each size."""
    places = range(len(found[0].sizes))
    return {
        "predicted": [min(found, key=lambda c: c.predicted_error[i]).name for i in places],
        "observed": [min(found, key=lambda c: c.observed_error[i]).name for i in places],
    }


def _print_ranking(found: Sequence["Curves"]) -> None:
    """Which curve is best at which sizes, and where any two cross."""
    from eigendecay.estimators.comparison.results import TIED, crossings

    if len(found) < 2:
        return
    rows = []
    leaders = zip(found[0].sizes, *_best(found).values(), strict=True)
    for names, run in groupby(leaders, lambda row: row[1:]):
        sizes = [row[0] for row in run]
        rows.append((" to ".join(map(str, sorted({sizes[0], sizes[-1]}))), *names))
    print()
    print_table(["labels", "best predicted", "best observed"], rows)
    print()
    if not (met := crossings(found)):
        print(f"No two curves cross by {TIED:.1%} or more.")
        return
    print_table(
        ["better before", "better after", "predicted crossing", "observed crossing"],
        [
            (
                c.before,
                c.after,
                *(f"{at:.0f}" if at else "none" for at in (c.predicted, c.observed)),
            )
            for c in met
        ],
    )


def print_curves(found: Sequence["Curves"]) -> None:
    """The first curve in full, then a line for each."""
    first = found[0]
    header = ["labels", "predicted error", "observed error"]
    columns = [
        [str(size) for size in first.sizes],
        [f"{error:.3f}" for error in first.predicted_error],
        [
            f"{e:.3f} +- {s:.3f}"
            for e, s in zip(first.observed_error, first.observed_stderr, strict=True)
        ],
    ]
    if first.predicted_accuracy is not None and first.observed_accuracy is not None:
        header += ["predicted accuracy", "observed accuracy"]
        columns += [
            [f"{a:.1%}" for a in row] for row in (first.predicted_accuracy, first.observed_accuracy)
        ]
    print_table(header, zip(*columns, strict=True))
    print()
    print_table(
        ["curve", "ridge", *(f"error at {size}" for size in first.sizes[[0, -1]]), "worst gap"],
        [
            (
                c.name,
                f"{c.ridge:.4g}",
                *(f"{e:.3f}" for e in c.observed_error[[0, -1]]),
                f"{c.worst_gap:.1%}",
            )
            for c in found
        ],
    )
