"""A second file's labels reach the rows that it names, or the file is refused."""

import json

import numpy as np
import pandas as pd
import pytest

from eigendecay.files.embeddings import read_embeddings

X = np.random.default_rng(0).normal(size=(6, 3))
FILES = ["0.png", "1.png", "2.png", "3.png", "café (1).png", "005.png"]
NESTED = ["a/0.png", "a/1.png", "a/2.png", "b/3.png", "b/4.png", "b/5.png"]
EXPECTED = {3: "cat", 4: "dog", 5: "cat"}


@pytest.fixture
def read(tmp_path):
    """The label of each labelled row. ``ids`` is one array of ids, or a table's columns."""

    def call(sheet, ids=FILES, name="y.csv", **options):
        if isinstance(ids, dict):
            pd.DataFrame(ids | {"e": X.tolist()}).to_csv(path := tmp_path / "x.csv", index=False)
        else:
            np.savez(path := tmp_path / "x.npz", X=X, **({} if ids is None else {"ids": ids}))
        (tmp_path / name).write_bytes(sheet.encode())
        call.data = data = read_embeddings(path, tmp_path / name, **options)
        return {row: data.y[row] for row in np.flatnonzero(data.labelled)}

    return call


def sheet(header, *columns):
    rows = zip(*columns, EXPECTED.values(), strict=True)
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)])


@pytest.mark.parametrize(
    "names",
    [
        FILES[3:],
        ["3", "cafe\u0301 (1)", "5"],
        [f"C:\\Users\\me\\photos\\{name}" for name in FILES[3:]],
        [f"/data/upload/1/0a1b2c3d-{name}" for name in ("3.png", "café_1.png", "005.png")],
        [f"/data/local-files/?d=a%2F{n}" for n in ("3.png", "caf%C3%A9%20%281%29.png", "005.png")],
        [f"https://h.example/{n}.png?sig=a/b%3D&x=1" for n in ("a/3", "b/caf%C3%A9%20(1)", "005")],
        [f"https://h.example/{n}.png" for n in ("3", "caf%C3%A9+(1)", "005")],
        [f"{name}_png.rf.8e1c3603ad6853b0.jpg" for name in ("3", "café (1)", "005")],
    ],
)
def test_names_as_tools_spell_them(read, names):
    assert read(sheet("photo,label", names)) == EXPECTED
    assert "'label', matched on 'photo' to the embeddings' 'ids'" in str(read.data)


@pytest.mark.parametrize("column", ["id", "row"])
def test_names_without_a_suffix_also_beat_numbers(read, column):
    ids = {"id": range(6), "file": [f"img{n}.png" for n in range(6)]}
    assert (
        read(sheet(f"{column},photo,label", [2, 0, 1], ["img3", "img4", "img5"]), ids) == EXPECTED
    )
    assert read("img3 cat\nimg4 dog\nimg5 cat\n", ids) == EXPECTED


@pytest.mark.parametrize("ids", [FILES, {"id": range(6), "file": FILES}])
def test_a_serial_number_never_beats_file_names(read, ids):
    assert read(sheet("id,image,label", [1, 2, 3], FILES[3:]), ids) == EXPECTED
    with pytest.raises(ValueError, match=r"'x\.png'"):
        read(sheet("id,image,label", [1, 2, 3], ["x.png", "y.png", "3.png"]), ids)


def test_file_names_beside_numbers_that_fit_by_chance(read):
    text = sheet("id,image,label", [3, 4, 5], ["x.png", "y.png", "z.png"])
    with pytest.raises(ValueError, match="pass --match 'id'"):
        read(text, range(6))
    assert read(text, range(6), match="id") == EXPECTED


def test_label_studio_exports(read):
    records = [
        {
            "annotation_id": n,
            "annotator": 1,
            "choice": label,
            "created_at": f"2024-01-0{n}",
            "id": n,
        }
        | {"image": f"/data/upload/2/a1b2c3d{n}-{row}.png", "lead_time": n / 7}
        for n, (row, label) in enumerate(EXPECTED.items(), 1)
    ]
    assert read(pd.DataFrame(records).to_csv(index=False), NESTED) == EXPECTED
    assert read(json.dumps(records), NESTED, "y.json") == EXPECTED
    records[0]["choice"] = {"choices": ["cat", "dog"]}
    with pytest.raises(ValueError, match="give one class per row"):
        read(json.dumps(records), NESTED, "y.json")


@pytest.mark.parametrize(
    "text",
    [
        "3.png cat\ncafé (1).png dog\n005.png\tcat\n0.png\n",
        "file label\n3.png cat\ncafé (1).png  dog\n005.png cat\n",
        "filename, cat, dog\n3.png, 1, 0\ncafé (1).png, 0, 1\n005.png, 1, 0\n",
        "sep=;\nfile;label\n3.png;cat\ncafé (1).png;dog\n005.png;cat\n",
        "Labels, first round\r\n\r\n" + sheet("photo,species", FILES[3:]),
        "Labels, first round\n" + sheet("file,label", FILES[3:]),
        "Annotator:,me\nRound,one\n" + sheet("photo,label", FILES[3:]),
        "Birds,\nMay 2024,\n" + sheet("file,label", FILES[3:]),
        sheet("file,label", FILES[3:]).replace("\n", "\r\r\n"),
        sheet(",file,fold,label", [2, 0, 1], FILES[3:], [0, 1, 0]),
    ],
)
def test_layouts(read, text):
    assert read(text) == EXPECTED


@pytest.mark.parametrize("labels", [["1 star", "2 stars", "3 stars"] * 2, ["E.coli", "B.sub"] * 3])
def test_a_class_is_not_taken_for_a_name(read, labels):
    assert list(read("\n".join(labels), range(6)).values()) == labels


@pytest.mark.parametrize("column", ["id", ""])
def test_numbers_as_ids_also_in_an_index(read, column):
    ids = {column: [1000, 1003, 1006, 1048, 1012, 1015]}
    assert read(sheet("id,label", [1048.0, 1012.0, 1015.0]), ids) == EXPECTED


@pytest.mark.parametrize("form", ["{:.2f}", "{:.18e}", "{:06}"])
def test_numbers_in_other_formats(read, form):
    assert read(sheet("id,label", map(form.format, [13, 14, 15])), range(10, 16)) == EXPECTED


def test_a_json_object_from_files_to_labels(read):
    content = json.dumps(dict(zip(FILES[3:], EXPECTED.values(), strict=True)))
    assert read(content, name="y.json") == EXPECTED


@pytest.mark.parametrize("name", ["images", "indices"])
def test_arrays_that_name_rows_are_matched_whatever_they_are_called(tmp_path, name):
    ids = np.array(FILES) if name == "images" else np.arange(6) + 10
    np.savez(tmp_path / "x.npz", X=X, ids=ids)
    np.savez(tmp_path / "y.npz", y=np.arange(6)[::-1], weight=X[:, 0], **{name: ids[::-1]})
    assert read_embeddings(tmp_path / "x.npz", tmp_path / "y.npz").y.tolist() == list(range(6))


def test_a_list_of_unknown_names_does_not_become_classes(tmp_path):
    np.save(x := tmp_path / "x.npy", np.eye(12))
    (y := tmp_path / "y.txt").write_text("".join(f"img{n} {'ab'[n % 2]}\n" for n in range(12)))
    with pytest.raises(ValueError, match="--label-column"):
        read_embeddings(x, y)
    with pytest.raises(ValueError, match="names rows"):
        read_embeddings(x, y, "2")
    assert read_embeddings(x, y, "2", match="order").y.tolist() == ["a", "b"] * 6


@pytest.mark.parametrize("first", ["y", "target"])
def test_a_class_is_not_taken_for_a_header(read, first):
    assert read(f"row,label\n3,{first}\n4,n\n") == {3: first, 4: "n"}
    assert read(f"photo,label\nu,{first}\nv,n\n", list("uvwxyz")) == {0: first, 1: "n"}
    assert read(f"file,{first}\nu,n\nv,{first}\n", list("uvwxyz"), label_column=first)[0] == "n"


def test_a_column_of_the_same_name_wins_among_numbers(read):
    assert read(sheet("age,id,label", [2, 0, 1], [3, 4, 5]), {"id": range(6)}) == EXPECTED


def test_an_exact_match_comes_first(read):
    assert (
        read(sheet("thumbnail,photo,label", [f"small/{n}" for n in FILES[:3]], FILES[3:]))
        == EXPECTED
    )


def test_row_numbers_beside_ids(read):
    assert read(sheet("row,label", [3, 4, 5]), FILES[::-1]) == EXPECTED


@pytest.mark.parametrize("ids", [None, list("uvwxyz"), {"split": list("aaabbb")}])
def test_a_sheet_that_names_rows_goes_by_order_only_on_request(read, ids):
    text = pd.DataFrame({"photo": FILES, "split": list("aaabbb"), "label": range(6)}).to_csv()
    with pytest.raises(ValueError, match="--match"):
        read(text, ids)
    assert read(text, ids, match="order") == {row: row for row in range(6)}
    assert "matched by row order" in str(read.data)


@pytest.mark.parametrize(
    ("names", "missing"),
    [
        (["b/3.png", "b/4.png", "c/5.png"], "c/5.png"),
        (["/x/b/3.png", "/x/b/4.png", "/x/a/5.png"], "/x/a/5.png"),
        (["s3://x/b/3.png", "s3://x/b/4.png", "s3://x/a/5.png"], "s3://x/a/5.png"),
        (["3.png", "4.png", "5.jpg"], "5.jpg"),
    ],
)
@pytest.mark.parametrize("match", [None, "file"])
def test_a_missing_file_is_named_and_not_taken_for_its_namesake(read, names, missing, match):
    with pytest.raises(ValueError, match=f"has the id '{missing}'"):
        read(sheet("file,label", names), NESTED, match=match)


@pytest.mark.parametrize(
    ("names", "ids"),
    [(["val/3.png", "val/4.png", "val/5.png"], NESTED), (["a/3", "b/café (1)", "a/005"], FILES)],
)
def test_other_folders_need_a_word_from_the_user(read, names, ids):
    text = sheet("file,label", [name.removesuffix(".png") + ".png" for name in names])
    with pytest.raises(ValueError, match="--match 'file'"):
        read(text, ids)
    assert read(text, ids, match="file") == EXPECTED


def test_match_must_name_a_column(read):
    with pytest.raises(ValueError, match="takes 'order', 'file', not 'photo'"):
        read(sheet("file,label", FILES[3:]), match="photo")
