"""Each sheet feeds `fit` and the next round, and no typed label is lost."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from eigendecay.cli import suggest as command
from eigendecay.files.embeddings import read_embeddings
from eigendecay.paper_figs import contact_sheet

TRUTH = np.arange(90) % 3
X = np.random.default_rng(0).normal(size=(90, 6)) + 8 * np.eye(6)[TRUTH]
NAMES = np.array(["cat", "=猫", "dog"])[TRUTH]
FILES = np.array([f"{n}.png" for n in range(90)])


def read(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def suggest(cli, *arguments, count=6):
    outcome = cli("suggest", "x.npz", "--count", count, "--json", *arguments)
    assert outcome.status == 0, outcome.err
    return json.loads(outcome.out)


def fill(report, skip=0):
    """Type the true labels of the new rows, but for the first ``skip``."""
    lines = read(report["sheet"])
    for line, row in list(zip(lines[1:], report["rows"], strict=False))[skip:]:
        line[-1] = NAMES[row]
    with Path(report["sheet"]).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(lines)
    return report["rows"][skip:]


IDS = {
    "none": ({}, "row"),
    "files": ({"ids": FILES}, "ids"),
    "numbers from 1": ({"ids": np.arange(1, 91)}, "ids"),
    "shuffled numbers": ({"ids": np.random.default_rng(0).permutation(90)}, "ids"),
    "texts": ({"text": [f'=SUM({n}), "é"\r\n+{n}' for n in range(90)]}, "text"),
    "repeated texts": ({"ids": [f"thanks {n % 50}" for n in range(90)]}, "row"),
    "groups": ({"user_id": [f"user {n // 2}" for n in range(90)]}, "row"),
    "categories": ({"split": ["train"] * 90}, "row"),
    "long numbers": ({"ids": 10**17 + np.arange(90)}, "row"),
    "dates": ({"ids": [f"{1900 + n}-01-02" for n in range(90)]}, "row"),
}


@pytest.mark.parametrize("kind", IDS)
def test_the_second_sheet_holds_both_rounds(cli, kind):
    ids, key = IDS[kind]
    np.savez("x.npz", X=X, **ids)
    first = suggest(cli)
    done = fill(first, skip=1)
    second = suggest(cli, "--labels", first["sheet"])
    assert (second["sheet"], second["labelled"], second["skipped"]) == ("out/labels-2.csv", 5, 1)
    assert not {*first["rows"]} & {*second["rows"]}
    header, *lines = read(second["sheet"])
    assert (header[0], header[-1], len(lines)) == (key, "label", 12)
    assert not any(cell.startswith("=") for line in lines for cell in line)
    done += fill(second)
    data = read_embeddings("x.npz", second["sheet"])
    assert np.flatnonzero(data.labelled).tolist() == sorted(done)
    assert (data.y[done] == NAMES[done]).all()


def test_fit_reads_a_sheet_that_carries_the_files_own_labels(cli):
    np.savez("x.npz", X=X, ids=FILES, y=np.where(np.arange(90) < 4, NAMES, "unlabeled"))
    fill(report := suggest(cli))
    assert min(report["rows"]) >= 4
    fitted = cli("fit", "x.npz", "--labels", report["sheet"], "--json")
    assert json.loads(fitted.out)["labelled"] == 10


def test_blanks_in_a_list_of_all_rows_are_not_skipped(cli):
    np.savez("x.npz", X=X, ids=FILES)
    Path("all.csv").write_text("file,label\n0.png,a\n" + "".join(f"{f},\n" for f in FILES[1:]))
    report = suggest(cli, "--labels", "all.csv")
    assert (report["labelled"], report["skipped"], len(report["rows"])) == (1, 0, 6)


def test_an_image_with_several_views_is_suggested_once(cli):
    np.savez("x.npz", X=X, ids=FILES[:30].repeat(3), copy=np.arange(90) % 3)
    report = suggest(cli, count=30)
    assert sorted(report["rows"]) == list(range(0, 90, 3))
    assert read(report["sheet"])[0] == ["ids", "label"]


def test_typed_labels_are_never_lost(cli):
    np.savez("x.npz", X=X)
    blank, first = suggest(cli, count=3), suggest(cli)
    assert blank["sheet"] == first["sheet"]
    fill(first)
    typed = Path(first["sheet"]).read_bytes()
    for more in [], ["--labels", first["sheet"]]:
        refused = cli("suggest", "x.npz", "--out", first["sheet"], "--overwrite", *more)
        assert refused.status == 1 and "holds labels" in refused.err
    again = [suggest(cli, "--labels", first["sheet"])["sheet"] for _ in range(2)]
    assert again == ["out/labels-2.csv"] * 2 and Path(first["sheet"]).read_bytes() == typed
    Path(first["sheet"]).unlink()  # The second sheet, though unedited, is now the only copy.
    assert suggest(cli, "--overwrite")["sheet"] == "out/labels-3.csv"
    assert read_embeddings("x.npz", "out/labels-2.csv").labelled.sum() == 6


@pytest.mark.parametrize("order", [1, -1])
def test_texts_come_from_the_table_that_was_embedded(cli, order):
    np.savez("x.npz", X=X, ids=np.arange(100, 190))
    lines = [f"{100 + n},text number {n}\n" for n in range(90)][::order]
    Path("t.csv").write_text("id,text\n" + "".join(lines))
    report = suggest(cli, "--texts", "t.csv")
    assert read(report["sheet"])[1:] == [
        [str(100 + n), f"text number {n}", ""] for n in report["rows"]
    ]


def photos(folder):
    Path(folder).mkdir(parents=True)
    for row, name in enumerate(FILES):
        Image.new("L", (8, 6), row).save(Path(folder, name))


def test_the_contact_sheet_shows_each_lines_image(cli, monkeypatch):
    np.savez("x.npz", X=X, ids=FILES)
    photos("photos/train")
    drawn, draw = [], contact_sheet.contact_sheet
    monkeypatch.setattr(
        contact_sheet, "contact_sheet", lambda *a: drawn.append(draw(*a)) or drawn[-1]
    )
    monkeypatch.setattr(command, "PER_PAGE", 4)
    report = suggest(cli)
    assert report["figures"] == ["out/labels-1-images.png", "out/labels-1-images-2.png"]
    axes = [figure.axes[0] for figure in drawn]
    assert [image.get_array()[0, 0, 0] for ax in axes for image in ax.images] == report["rows"]
    assert [text.get_text() for ax in axes for text in ax.texts[::2]] == list("234567")

    Path("photos/train", FILES[report["rows"][0]]).write_text("damaged")
    assert "cannot read the image" in cli("suggest", "x.npz", "--count", 2).err
    assert [path.name for path in Path("out").glob("*.png")] == ["labels-1-images.png"]


def test_images_are_not_guessed_among_folders(cli):
    np.savez("x.npz", X=X, ids=FILES)
    photos("a"), photos("b")
    outcome = cli("suggest", "x.npz", "--count", 2, "--json")
    assert "--images" in outcome.err and not json.loads(outcome.out)["figures"]
    blocked = "import sys; sys.modules['torch'] = None; from eigendecay.cli import main; main()"
    arguments = ["suggest", "x.npz", "--count", "2", "--images", "b"]
    subprocess.run([sys.executable, "-c", blocked, *arguments], check=True, capture_output=True)
    assert Path("out/labels-1-images.png").exists()


@pytest.mark.parametrize(
    ("arrays", "arguments", "cause"),
    [
        ({"y": TRUTH}, [], "already has a label"),
        ({}, ["--images", "."], "ids that name image files"),
        ({"ids": FILES}, ["--images", "absent"], "not under absent"),
        ({}, ["--texts", "t.csv"], "has 2 texts"),
        ({}, ["--out", "a.xlsx"], "a .csv or .tsv"),
        ({}, ["--out", "t.csv"], "choose another --out"),
    ],
)
def test_refusals(cli, arrays, arguments, cause):
    np.savez("x.npz", X=X, **arrays)
    Path("t.csv").write_text("text\nsome words\nmore words\n")
    outcome = cli("suggest", "x.npz", *arguments)
    assert outcome.status == 1 and cause in outcome.err and not Path("out").exists()


def test_a_later_sheet_that_was_passed_over_is_named(cli, tmp_path):
    np.save("x.npy", np.random.default_rng(0).normal(size=(30, 4)))
    for number in 1, 2:
        (tmp_path / f"labels-{number}.csv").write_text(f"row,label\n{number},a\n9,b\n")
    options = "suggest", "x.npy", "--count=2", "--out=./", "--labels"
    assert "labels-2.csv is kept" in cli(*options, "labels-1.csv").err
    assert "is kept" not in cli(*options, "labels-3.csv").err
