"""``eigendecay forecast``."""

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
    LabelColumn,
    Labels,
    Match,
    MissingLabels,
    Pool,
)
from eigendecay.cli.output import (
    JsonFlag,
    Sizes,
    note,
    numbers,
    print_json,
    print_table,
)

if TYPE_CHECKING:
    from eigendecay.estimators.forecasting.accuracy import LabelsNeeded


def forecast(
    file: EmbeddingsFile,
    labels: Labels = None,
    pool: Pool = None,
    target: Annotated[
        float | None, typer.Option(help="Print how many labels reach this accuracy, such as 0.9.")
    ] = None,
    sizes: Sizes = None,
    propagate: Annotated[
        bool, typer.Option("--propagate", help="Forecast the classifier of fit --propagate.")
    ] = False,
    suggested: Annotated[
        bool,
        typer.Option(
            "--suggested", help="The labels to come are from rounds of suggest, and not random."
        ),
    ] = False,
    match: Match = None,
    missing: MissingLabels = None,
    label_column: LabelColumn = None,
    id_columns: IdColumns = None,
    features: Features = None,
    out: FigureFolder = Path("out"),
    formats: Formats = PNG,
    overwrite: Overwrite = False,
    as_json: JsonFlag = False,
) -> None:
    """Forecast the accuracy that more labels would buy.

    Writes forecast.png. By default the sizes are 1, 2, 5, 10 and 20 times the current number of
    labels. At the current number, the forecast is the accuracy that fit reports, if any.

    The JSON has labelled, sizes, accuracy, low, high, target, and labels_needed with expected,
    fewest and most.
    """
    pictures = figure_files(out, "forecast", formats)
    claim(pictures, [file, labels, pool], overwrite)

    from eigendecay.cli.labels import training_rows
    from eigendecay.cli.outliers import naming_pool_outliers
    from eigendecay.estimators.forecasting import accuracy
    from eigendecay.files.embeddings import read_embeddings, read_pool

    counts = numbers("--sizes", sizes) or None
    if target is not None:
        accuracy.check_target(target)
    data = read_embeddings(
        file, labels, label_column, id_columns, features, match=match, missing_label=missing or None
    )
    X, y = training_rows(data, labels)
    note(f"read {data}")
    more = read_pool(data, pool, label_column, features)
    with naming_pool_outliers(data, pool):
        found = accuracy.forecast(
            X, y, counts, more, missing_label="", propagate=propagate, suggested=suggested
        )
    for doubt in found.doubts:
        note(f"warning: {doubt}")
    needed = None if target is None else found.labels_needed(target)

    columns = {name: getattr(found, name) for name in ("sizes", "accuracy", "low", "high")}
    if as_json:
        reach = {"target": target, "labels_needed": needed and asdict(needed)}
        print_json({"labelled": len(y)} | columns | reach)
    else:
        rows = zip(*columns.values(), strict=True)
        print_table(
            ["labels", "accuracy", "80% interval"],
            [(size, f"{mean:.1%}", f"{low:.1%} to {high:.1%}") for size, mean, low, high in rows],
        )
        if target is not None and needed is not None:
            print(f"\n{advice(needed, target, len(y))}")

    from eigendecay.paper_figs.outlook import forecast_figure

    write_figure(forecast_figure(found, target, file.name), pictures)


def advice(needed: "LabelsNeeded", target: float, have: int) -> str:
    """A sentence on the labels that ``target`` takes."""
    goal = f"{100 * target:g}%"
    if needed.expected is None:
        hope = f" At best it takes {needed.fewest:,} labels in all." if needed.fewest else ""
        return f"{goal} looks out of reach with these features.{hope}"
    more = f"{needed.expected - have:,} more than" if needed.expected > have else "no more than"
    worst = f"{needed.most:,}" if needed.most else "it is out of reach"
    return (
        f"{goal} takes about {needed.expected:,} labels in all, {more} you have.\n"
        f"Within the 80% interval, it takes {needed.fewest:,} at best, and at worst {worst}."
    )
