"""``eigendecay spectrum``."""

from contextlib import suppress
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
    FORMATS,
    Features,
    IdColumns,
    KeepOutliers,
    LabelColumn,
    Labels,
    Match,
    MissingLabels,
)
from eigendecay.cli.output import JsonFlag, note, print_json, print_table

if TYPE_CHECKING:
    from eigendecay.estimators.ranking import Ranking
    from eigendecay.estimators.ranking.samples import Sample
    from eigendecay.estimators.spectrum.covariance import Spectrum
    from eigendecay.files.embeddings import Embeddings


def spectrum(
    files: Annotated[list[Path], typer.Argument(help=f"Embeddings: {FORMATS}.")],
    labels: Labels = None,
    ignore_labels: Annotated[
        bool, typer.Option("--ignore-labels", help="Rank without labels, even if there are some.")
    ] = False,
    standardize: Annotated[
        bool, typer.Option(help="First scale each feature to unit variance.")
    ] = True,
    keep_outliers: KeepOutliers = False,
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
    """Show how collapsed or whitened embeddings are, and rank several encoders' files.

    Writes spectrum.png. The ranking uses --labels, or else the files' own if they all have some.

    The JSON has file, rows, features, collapsed, collapse (the cause, or null), rank, nesum,
    rankme, beta, r2, fit_range, a, b, outliers (row numbers, from 0) and eigenvalues. For several
    files it is a list in their order, and each also has place (1 for the pick), score, chance (of
    beating the pick), tied (with the pick), unranked (the cause, or null) and labels (how many
    were used).
    """
    pictures = figure_files(out, "spectrum", formats)
    claim(pictures, [*files, labels], overwrite)

    from eigendecay.cli.labels import training_rows
    from eigendecay.files.embeddings import read_embeddings, read_unlabelled

    distinct = len({path.name for path in files}) == len(files)
    names = [path.name if distinct else str(path) for path in files]
    spectra, samples, records = {}, {}, []
    roles = label_column, id_columns, features
    for name, path in zip(names, files, strict=True):
        try:
            data = read_embeddings(path, labels, *roles, match=match, missing_label=missing or None)
        except ValueError as error:
            if labels or match:
                raise
            data = read_unlabelled(path, *roles)  # The file needs no labels, nor valid ones.
            if len(files) > 1 and not ignore_labels:
                note(f"warning: the labels are left out: {error}")
        if labels:
            training_rows(data, labels)
        spectra[name] = found = spectrum_of(data, standardize, keep_outliers)
        records.append(record_of(data, found))
        if len(files) > 1:
            samples[name] = sample_of(data, found)

    ranking = ranking_of(samples, ignore_labels) if samples else None
    if as_json and ranking:
        print_json([r | standing(name, ranking) for name, r in zip(names, records, strict=True)])
        note(str(ranking))
    elif as_json:
        print_json(records[0])
    else:
        print_spectra(names, records)
        if ranking:
            print_ranking(ranking)

    from eigendecay.paper_figs.spectra import spectra_figure

    write_figure(spectra_figure(spectra), pictures)


def spectrum_of(data: "Embeddings", standardize: bool, keep_outliers: bool) -> "Spectrum":
    import numpy as np

    from eigendecay.cli.outliers import naming_outliers
    from eigendecay.estimators.spectrum.collapse import split_by_two_classes
    from eigendecay.estimators.spectrum.covariance import Spectrum
    from eigendecay.files.errors import naming

    every = np.ones(len(data.X), bool)
    with naming(data.path), naming_outliers(data, every, ~every):
        found = Spectrum.from_features(data.X, standardize, keep_outliers=keep_outliers)
    if found.collapsed:
        with suppress(ValueError):
            found.supervised = split_by_two_classes(*data.labelled_rows())
    return found


def record_of(data: "Embeddings", found: "Spectrum") -> dict[str, object]:
    fit = found.power_law
    return (
        {"file": str(data.path), "rows": len(data.X), "features": data.X.shape[1]}
        | {"collapsed": found.collapsed, "collapse": found.collapse, "rank": found.rank}
        | {"nesum": found.nesum, "rankme": found.rankme, "beta": fit.beta, "r2": fit.r2}
        | {"fit_range": [fit.first, fit.last], "a": fit.a, "b": fit.b}
        | {"outliers": found.outliers, "eigenvalues": found.eigenvalues}
    )


def sample_of(data: "Embeddings", found: "Spectrum") -> "Sample":
    from eigendecay.estimators.ranking.samples import Sample

    return Sample.of(data.X, found, data.y, data.labelled, data.first_views)


def ranking_of(samples: dict[str, "Sample"], ignore_labels: bool) -> "Ranking":
    from eigendecay.estimators.ranking import Ranking

    if ignore_labels:
        samples = {name: sample.without_labels() for name, sample in samples.items()}
    return Ranking.of(samples)


def standing(name: str, ranking: "Ranking") -> dict[str, object]:
    place = [*ranking.scores].index(name) + 1 if name in ranking.scores else None
    chance = ranking.chance(name, ranking.pick) if ranking.pick and place != 1 else None
    return (
        {"place": place, "score": ranking.scores.get(name), "chance": chance}
        | {"tied": name in ranking.tied, "unranked": ranking.unranked.get(name)}
        | {"labels": ranking.labels}
    )


def print_spectra(names: list[str], records: list[dict[str, object]]) -> None:
    cells = "{rows}|{features}|{rank}|{nesum:.2f}|{rankme:.1f}|{beta:.2f}"
    cells += "|{fit_range[0]}-{fit_range[1]}|{r2:.3f}|{a:.3g}|{b:.3g}"
    print_table(
        ["file", "rows", "features", "rank", "NESum", "RankMe", "beta", "fit", "R2", "a", "b"],
        [(name, *cells.format(**r).split("|")) for name, r in zip(names, records, strict=True)],
    )
    for name, record in zip(names, records, strict=True):
        if record["collapsed"]:
            print(f"{name} has collapsed: {record['collapse']}.")


def print_ranking(ranking: "Ranking") -> None:
    lines: list[tuple[object, ...]] = []
    for place, (name, score) in enumerate(ranking.scores.items(), 1):
        chance = f"{ranking.chance(name, str(ranking.pick)):.0%}" if place > 1 else ""
        lines.append((place, name, f"{score:.2f}", chance))
    for name, why in ranking.unranked.items():  # A collapse has been explained already.
        lines.append(("-", name, "none" if why == "collapsed" else f"none: {why}", ""))
    print()
    print_table(["place", "file", "score", "chance to beat the first"], lines)
    used = f"{ranking.labels:,}" if ranking.labels else "no"
    basis = f"Ranked on {ranking.rows:,} rows of each file, with {used} labels.\n"
    print(f"\n{basis if ranking.scores else ''}{ranking}")
