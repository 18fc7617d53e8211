"""``eigendecay spectrum``."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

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
from eigendecay.cli.inputs import FORMATS, Features, IdColumns, KeepOutliers, LabelColumn
from eigendecay.cli.output import JsonFlag, print_json, print_table


def spectrum(
    files: Annotated[list[Path], typer.Argument(help=f"Embeddings: {FORMATS}.")],
    standardize: Annotated[
        bool, typer.Option(help="First scale each feature to unit variance.")
    ] = True,
    keep_outliers: KeepOutliers = False,
    label_column: LabelColumn = None,
    id_columns: IdColumns = None,
    features: Features = None,
    out: FigureFolder = Path("out"),
    formats: Formats = PNG,
    overwrite: Overwrite = False,
    as_json: JsonFlag = False,
) -> None:
    """Show how collapsed or whitened embeddings are, and compare files.

    Writes spectrum.png.

    The JSON has file, rows, features, collapsed, collapse (the cause, or null), rank, nesum,
    rankme, beta, r2, fit_range, a, b, outliers (row numbers, from 0) and eigenvalues. For several
    files it is a list.
    """
    pictures = figure_files(out, "spectrum", formats)
    claim(pictures, files, overwrite)

    from eigendecay.cli.outliers import naming_outliers
    from eigendecay.estimators.spectrum.collapse import split_by_two_classes
    from eigendecay.estimators.spectrum.covariance import Spectrum
    from eigendecay.files.embeddings import read_embeddings, read_unlabelled
    from eigendecay.files.errors import naming

    distinct = len({path.name for path in files}) == len(files)
    names = [path.name if distinct else str(path) for path in files]
    spectra, records = {}, []
    for name, path in zip(names, files, strict=True):
        data = read_unlabelled(path, label_column, id_columns, features)
        X = data.X
        with naming(path), naming_outliers(data, ~data.labelled, data.labelled):
            found = Spectrum.from_features(X, standardize, keep_outliers=keep_outliers)
        if found.collapsed:
            with suppress(ValueError):  # The file needs no labels, nor valid ones.
                labelled = read_embeddings(
                    path, label_column=label_column, id_columns=id_columns, features=features
                )
                found.supervised = split_by_two_classes(*labelled.labelled_rows())
        spectra[name] = found
        fit = found.power_law
        records.append(
            {"file": str(path), "rows": len(X), "features": X.shape[1]}
            | {"collapsed": found.collapsed, "collapse": found.collapse, "rank": found.rank}
            | {"nesum": found.nesum, "rankme": found.rankme, "beta": fit.beta, "r2": fit.r2}
            | {"fit_range": [fit.first, fit.last], "a": fit.a, "b": fit.b}
            | {"outliers": found.outliers, "eigenvalues": found.eigenvalues}
        )

    if as_json:
        print_json(records if len(records) > 1 else records[0])
    else:
        cells = "{rows}|{features}|{rank}|{nesum:.2f}|{rankme:.1f}|{beta:.2f}"
        cells += "|{fit_range[0]}-{fit_range[1]}|{r2:.3f}|{a:.3g}|{b:.3g}"
        print_table(
            ["file", "rows", "features", "rank", "NESum", "RankMe", "beta", "fit", "R2", "a", "b"],
            [(name, *cells.format(**r).split("|")) for name, r in zip(names, records, strict=True)],
        )
        for name, record in zip(names, records, strict=True):
            if record["collapsed"]:
                print(f"{name} has collapsed: {record['collapse']}.")

    from eigendecay.paper_figs.spectra import spectra_figure

    write_figure(spectra_figure(spectra), pictures)
