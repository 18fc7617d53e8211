"""``eigendecay suggest``."""

import re
from pathlib import Path
from typing import Annotated

import typer

from eigendecay.cli.destinations import (
    PNG,
    Format,
    Formats,
    IsOurs,
    Overwrite,
    claim,
    figure_files,
    file_at,
    has_receipt,
    is_figure,
    keep_receipt,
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
    TextColumn,
)
from eigendecay.cli.output import JsonFlag, Seed, note, print_json

SHEET = "labels-{}.csv"
PER_PAGE = 100
FIRST_LINE = 2  # As a spreadsheet numbers the line under the header.


def suggest(
    file: EmbeddingsFile,
    count: Annotated[int, typer.Option(min=1, help="How many rows to suggest.")] = 50,
    labels: Labels = None,
    images: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            help="The images that the ids name, for a contact sheet. Default: found beside FILE.",
        ),
    ] = None,
    texts: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The table that was embedded, to show its texts."),
    ] = None,
    text_column: TextColumn = None,
    seed: Seed = 0,
    match: Match = None,
    missing: MissingLabels = None,
    label_column: LabelColumn = None,
    id_columns: IdColumns = None,
    features: Features = None,
    out: Annotated[
        str,
        typer.Option(
            metavar="PATH",
            help=f"A .csv or .tsv file, or a folder for the next {SHEET.format('N')}.",
        ),
    ] = "out/",
    formats: Formats = PNG,
    overwrite: Overwrite = False,
    as_json: JsonFlag = False,
) -> None:
    """Choose the rows to label next, and write a sheet to fill in.

    Pass the filled-in sheet as --labels to `fit`, or to this command for another round. Each new
    sheet also carries the earlier labels. A sheet that holds labels is never replaced, even with
    --overwrite. If the images are found, it also draws NAME-images.png.

    The JSON has sheet, figures, rows (the new ones, from 0), labelled and skipped.
    """
    named = file_at(out, SHEET)
    if named.suffix.lower() not in (".csv", ".tsv"):
        raise ValueError(f"--out must be a .csv or .tsv file or a folder, got {named}")

    import numpy as np

    from eigendecay.cli.outliers import naming_outliers
    from eigendecay.cli.previews import find_images, texts_of, thumbnails
    from eigendecay.estimators import suggestion
    from eigendecay.files.columns.roles import Roles
    from eigendecay.files.embeddings import read_embeddings
    from eigendecay.files.labels.worksheet import holds_labels, save_lines, skipped_rows, worksheet
    from eigendecay.files.predictions import holds_rows

    data = read_embeddings(
        file, labels, label_column, id_columns, features, match=match, missing_label=missing or None
    )
    note(f"read {data}")
    roles, items = Roles(label_column, tuple(id_columns or ())), data.first_views
    if data.labelled[items].all():
        raise ValueError(f"every row of {file} already has a label")
    shown = texts_of(data, texts, text_column) if texts else None
    skipped = skipped_rows(labels, data, roles, match) if labels else np.zeros_like(items)
    seen = data.labelled | skipped
    y = None if data.y is None else np.where(data.labelled, data.y.astype(str), "")[seen]
    with naming_outliers(data, items, np.zeros_like(items)):
        X = data.X if items.all() else data.X[items]
        picks = suggestion.suggest(X, count, seen[items], y, seed, missing_label="")
    if not len(new := np.flatnonzero(items)[picks]):
        raise ValueError(f"{file} has no row left to suggest")
    rows = np.concatenate([new, np.flatnonzero(skipped), np.flatnonzero(data.labelled)])
    lines = worksheet(data, rows, shown, roles)
    found = find_images(data, new, images)

    def is_ours(old: Path) -> bool:
        return has_receipt(old) or holds_rows(old, lines)

    path = next_sheet(named.parent, is_ours, labels) if named.name == SHEET else named
    starts = range(0, len(new) if found else 0, PER_PAGE)
    pages = [page_files(path, page, formats) for page in range(len(starts))]
    figures = {name: test for page in pages for name, test in page.items()}
    if path.is_file() and not is_ours(path) and holds_labels(path, roles):
        raise ValueError(f"{path} holds labels, and is never replaced: choose another --out")
    claim({path: is_ours} | figures, [file, labels, texts], overwrite)

    remove_old_pages(path)
    save_lines(path, lines)
    if not data.labelled.any():  # Otherwise it may become the only copy of those labels.
        keep_receipt(path)
    note(f"wrote {path}")
    if found:
        from eigendecay.paper_figs.contact_sheet import contact_sheet

        for start, page in zip(starts, pages, strict=True):
            names, title = found[1][start : start + PER_PAGE], f"{path.name}, by line number"
            pictures = thumbnails(found[0], names)
            write_figure(contact_sheet(pictures, list(names), FIRST_LINE + start, title), page)
    elif not texts and (data.encoder or {}).get("items") == "texts":
        note("To see the texts in the sheet, give the table that was embedded with --texts.")

    if as_json:
        print_json(
            {"sheet": str(path), "figures": list(map(str, figures)), "rows": new}
            | {"labelled": data.labelled.sum(), "skipped": skipped.sum()}
        )
    else:
        carried = f", {data.labelled.sum():,} labelled and {skipped.sum():,} skipped before"
        print(f"{path}: {len(new):,} new rows to label{carried if seen.any() else ''}.")
        print(f"Fill in its last column, then pass --labels {path} to `fit` or `suggest`.")


def next_sheet(folder: Path, is_ours: IsOurs, labels: Path | None) -> Path:
    """The folder's last numbered sheet if replacing it loses nothing, or else the next."""
    found = (re.fullmatch(SHEET.format(r"(\d+)"), old.name) for old in folder.glob("*.csv"))
    number = max((int(name[1]) for name in found if name), default=1)
    last = folder / SHEET.format(number)
    if not last.exists():
        return last
    if not (labels and last.samefile(labels)):
        if is_ours(last):
            return last
        note(f"{last} is kept. To build on its labels, pass it as --labels.")
    return folder / SHEET.format(number + 1)


def page_files(sheet: Path, page: int, formats: list[Format]) -> dict[Path, IsOurs]:
    return figure_files(sheet.parent, f"{sheet.stem}-images" + f"-{page + 1}" * bool(page), formats)


def remove_old_pages(sheet: Path) -> None:
    """An earlier contact sheet would show other images under this sheet's line numbers."""
    pattern = re.compile(re.escape(sheet.stem) + rf"-images(-\d+)?\.({'|'.join(Format)})")
    for old in sheet.parent.glob("*-images*"):
        if pattern.fullmatch(old.name) and not old.is_symlink() and is_figure(old):
            old.unlink()
