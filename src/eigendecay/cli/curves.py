"""``eigendecay curves``."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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
    from eigendecay.estimators.comparison.curves import Curves


def curves(
    file: EmbeddingsFile,
    sizes: Sizes = None,
    betas: Annotated[
        str, typer.Option(metavar="LIST", help="PMP's exponents, one curve each.")
    ] = "0,1,2",
    ridge: Annotated[
        float | None,
        typer.Option(help="sigma^2 on standardised features. Default: the best in theory."),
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
    """Plot predicted against observed learning curves, before and after PMP.

    Writes curves.png. By default there are 12 sizes, from 10 up to half the labelled rows or 8,000,
    whichever is less.

    The JSON has the fields of Curves for the raw features, and under pmp those for each exponent.
    """
    pictures = figure_files(out, "curves", formats)
    claim(pictures, [file, labels], overwrite)

    from eigendecay.cli.outliers import naming_outliers
    from eigendecay.estimators.comparison.curves import compare_curves
    from eigendecay.files.embeddings import read_embeddings

    counts, exponents = numbers("--sizes", sizes) or None, numbers("--betas", betas)
    data = read_embeddings(
        file, labels, label_column, id_columns, features, match=match, missing_label=missing or None
    )
    X, y = data.labelled_rows()
    pool = None if data.labelled.all() else data.X[~data.labelled]
    with naming_outliers(data, data.labelled, ~data.labelled):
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
        )
    note(f"read {data}")
    if as_json:
        raw, *others = map(asdict, found)
        print_json(raw | {"pmp": others})
    else:
        print_curves(found)

    from eigendecay.paper_figs.curves import curves_figure

    write_figure(curves_figure(found, file.name), pictures)


def print_curves(found: Sequence["Curves"]) -> None:
    """The raw features' curve in full, then a line for each set of features."""
    raw = found[0]
    header = ["labels", "predicted error", "observed error"]
    columns = [
        [str(size) for size in raw.sizes],
        [f"{error:.3f}" for error in raw.predicted_error],
        [
            f"{e:.3f} +- {s:.3f}"
            for e, s in zip(raw.observed_error, raw.observed_stderr, strict=True)
        ],
    ]
    if raw.predicted_accuracy is not None and raw.observed_accuracy is not None:
        header += ["predicted accuracy", "observed accuracy"]
        columns += [
            [f"{a:.1%}" for a in row] for row in (raw.predicted_accuracy, raw.observed_accuracy)
        ]
    print_table(header, zip(*columns, strict=True))
    print()
    print_table(
        ["features", "ridge", *(f"error at {size}" for size in raw.sizes[[0, -1]]), "worst gap"],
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
