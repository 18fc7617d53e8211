"""Labels and ids reach the right rows, and never the features."""

import io

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook

from eigendecay.files.embeddings import read_embeddings, read_unlabelled
from eigendecay.files.labels.missing import is_missing
from eigendecay.files.predictions import guarded, prediction_rows, unguarded, write_rows

X = np.random.default_rng(0).normal(size=(6, 4))
FRAME = pd.DataFrame(X).add_prefix("f")
IDS = ["a/0.jpg", "a/1.jpg", "b/1.jpg", "b/é.jpg", "b/4.jpg", "5.jpg"]
DIGITS = [3, 1, 3, 1, 2, 2]


def known(data):
    return [y if has else None for y, has in zip(data.y.tolist(), data.labelled, strict=True)]


@pytest.fixture
def read(tmp_path):
    def call(frame, suffix=".csv", header=True, **options):
        path = tmp_path / f"x{suffix}"
        frame.to_csv(path, index=False, header=header) if suffix == ".csv" else frame.to_parquet(
            path
        )
        return read_embeddings(path, **options)

    return call


@pytest.fixture
def with_sheet(tmp_path):
    def call(sheet, ids=None, **options):
        np.savez(tmp_path / "x.npz", X=X, **({} if ids is None else {"ids": ids}))
        (tmp_path / "y.csv").write_bytes(sheet.encode())
        return known(read_embeddings(tmp_path / "x.npz", tmp_path / "y.csv", **options))

    return call


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
@pytest.mark.parametrize(
    "labels",
    [
        ["NA", "café", None, "Nancy", "=1+1", "None"],
        ["007", "07", "7", None, "7", "1e3"],
        ["1.1", "1.10", None, "1.2", "2", "2"],
        [-1, 0, None, 1, -1, None],
    ],
)
def test_labels_stay_as_written_and_blank_is_unlabelled(read, suffix, labels):
    data = read(FRAME.assign(Label=labels, id=["01", "02", "NA", "4", "5", "6"]), suffix)
    assert known(data) == labels
    assert {name: text.tolist() for name, text in data.ids.items()} == {
        "id": ["01", "02", "NA", "4", "5", "6"]
    }
    np.testing.assert_array_equal(data.X, X)


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
@pytest.mark.parametrize("frame", [FRAME, FRAME.set_axis(list("abcd"), axis=1)])
@pytest.mark.parametrize("name", ["digit", "f4"])
def test_a_numeric_column_is_a_feature_only_on_request(read, suffix, frame, name):
    frame = frame.assign(**{name: np.array(DIGITS, float)})
    with pytest.raises(ValueError, match=f"'{name}' looks like a label or an id"):
        read(frame, suffix)
    assert known(read(frame, suffix, label_column=name)) == DIGITS
    assert list(read(frame, suffix, id_columns=[name]).ids) == [name]
    assert read(frame, suffix, features="*").X.shape == (6, 5)


def test_without_a_header_columns_are_named_by_number(read):
    pixels = pd.DataFrame(np.random.default_rng(0).integers(0, 256, (6, 9)))
    assert read(pixels, header=False).X.shape == (6, 9)
    for frame in (FRAME, pixels):
        frame = pd.concat([pd.Series(DIGITS), frame], axis=1)
        with pytest.raises(ValueError, match="'1' looks like a label"):
            read(frame, header=False)
        assert known(read(frame, header=False, label_column="1")) == DIGITS


def test_a_dead_unit_is_a_feature_and_a_score_is_not(read):
    assert read(FRAME.assign(f4=0)).X.shape == (6, 5)
    with pytest.raises(ValueError, match="'score' looks like"):
        read(FRAME.assign(score=X[:, 0]))


@pytest.mark.parametrize(
    ("columns", "options", "cause"),
    [
        ({"label": DIGITS, "class": DIGITS}, {}, "could each be the labels"),
        ({"y": X[:, 0]}, {}, "are measurements"),
        ({"label": ["cat", "cat", "Cat.", "dog", "", ""]}, {}, "one row is labelled 'Cat.'"),
        ({"label": [1, 2, "NA", 1, 2, 2]}, {}, "1 of 6 labels are 'NA'.*--missing-label"),
        ({"label": ["a", "b", *["NA"] * 4]}, {}, "4 of 6 labels are 'NA'"),
        ({"label": ["a", "b", "#NAME?"] * 2}, {}, "a spreadsheet's error"),
        ({"label": DIGITS}, {"label_column": "lable"}, "no column 'lable'; it has 'label'"),
    ],
)
def test_doubtful_labels_are_refused(read, columns, options, cause):
    with pytest.raises(ValueError, match=cause):
        read(FRAME.assign(**columns), **options)


@pytest.mark.parametrize(
    "marker",
    [
        "nan",
        "NaN",
        "null",
        "N/A",
        "?",
        "unlabeled",
        "#N/A",
        "n.a.",
        "no-label",
        "[unlabeled]",
        "<NA>",
    ],
)
def test_a_marker_is_no_label_and_the_summary_says_so(read, marker):
    frame = FRAME.assign(label=["cat", "dog", *[marker] * 4])
    data = read(frame)
    assert known(data) == ["cat", "dog", None, None, None, None]
    assert f"column 'label'; {marker!r} (4 rows) means no label." in str(data)
    assert known(read(frame, missing_label=[""])) == frame.label.tolist()


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
@pytest.mark.parametrize("marker", [-1, "None", "unknown"])
def test_a_doubtful_marker_needs_a_word_from_the_user(read, suffix, marker):
    frame = FRAME.assign(label=[*map(type(marker), (3, 4)), *[marker] * 4])
    with pytest.raises(ValueError, match="--missing-label"):
        read(frame, suffix)
    assert known(read(frame, suffix, missing_label=[str(marker)])) == [3, 4, *[None] * 4]
    assert known(read(frame, suffix, missing_label="")) == frame.label.tolist()


@pytest.mark.parametrize(
    "labels",
    [
        [0, 1] + [255] * 3,
        [0, 1] + [-2] * 3,
        ["a", "b"] + ["(blank)"] * 3,
        ["a", "b"] * 2 + ["None", "unknown"] * 3,
        ["a"] * 4 + ["b"] + ["None"] * 6,
    ],
)
def test_doubtful_values_on_most_rows_are_refused(labels):
    with pytest.raises(ValueError, match="--missing-label"):
        is_missing(np.array(labels))


@pytest.mark.parametrize("labels", [[0, 1, 2, 3] + [99] * 3, ["done"] + ["pending"] * 9])
def test_a_rare_marker_is_otherwise_a_class(labels):
    assert not is_missing(np.array(labels)).any()


def test_a_pattern_leaves_the_index_out(tmp_path):
    FRAME.assign(score=X[:, 0]).to_csv(tmp_path / "x.csv")
    data = read_embeddings(tmp_path / "x.csv", features="*")
    np.testing.assert_array_equal(data.X, X[:, [0, 1, 2, 3, 0]])


def test_classes_that_resemble_markers_or_totals(read):
    for labels in ([-1, -1, -1, -1, -1, 1], ["good", "poor", "none", "good", "poor", "average"]):
        assert known(read(FRAME.assign(label=labels))) == labels
    genes = ["AA", "AA", "Aa", "aa", "aa", "AA"]
    assert known(read(FRAME.assign(label=genes), label_column="label")) == genes


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_measurements_are_features_whatever_their_names(read, suffix):
    frame = FRAME.set_axis(["x", "y", "shape_index", "mean_path"], axis=1)
    more = {"mean_files": X[:, 1], "holes": DIGITS, "is_red": X[:, 0] > 0}
    data = read(frame.assign(**more, label=list("aabbcc"), index=range(6), id=X[:, 0]), suffix)
    np.testing.assert_array_equal(data.X, np.column_stack([X, *more.values()]))
    assert (known(data), list(data.ids)) == (list("aabbcc"), ["index", "id"])
    assert list(read(FRAME.assign(is_train=X[:, 0] > 0), suffix).ids) == ["is_train"]


@pytest.mark.parametrize(
    "sheet",
    [
        "Birds, 2024\n\nLabel\ncat\n\nNA\ncat\n\n\n",
        "label\ncat\n\nNA\ncat\n\n\n",
        "\ufeffcat\r\n\r\nNA\r\ncat\r\n\r\n\r\n\r\n\r\n",
        'Class\ncat\n""\nNA\n cat \n""\n""\n',
        ",species\n0,cat\n1,\n2,NA\n3,cat\n4,\n5,\n",
        "label\r\ncat\r\n#N/A\r\nNA\r\ncat\r\n#N/A\r\n#N/A",
        '"","x"\n"1","cat"\n"2",NA\n"3","NA"\n"4","cat"\n"5",NA\n"6",NA\n',
        "row,label\n3,cat\n2,NA\n0,cat\n",
    ],
)
def test_a_second_file_in_row_order(with_sheet, sheet):
    assert with_sheet(sheet) == ["cat", None, "NA", "cat", None, None]


def test_a_second_file_of_any_format_replaces_the_labels(tmp_path):
    np.savez(tmp_path / "x.npz", X=X, y=np.zeros(6), ids=IDS)
    values = np.array([3, np.nan, -2, 3, 0, 0])
    np.save(tmp_path / "y.npy", values[:, None])
    np.savetxt(tmp_path / "y.txt", values)
    np.savez(tmp_path / "y.npz", y=values[::-1], ids=IDS[::-1])
    pd.DataFrame({"file": IDS, "kind": values}).dropna().to_parquet(tmp_path / "y.parquet")
    for name in ("y.npy", "y.txt", "y.npz", "y.parquet"):
        assert known(read_embeddings(tmp_path / "x.npz", tmp_path / name)) == [3, None, -2, 3, 0, 0]


@pytest.mark.parametrize(
    "sheet",
    [
        "file,label\nb/é.jpg,dog\na/0.jpg,cat\n",
        "Species;Photo\r\ndog;b\\e\u0301.jpg\r\n;\r\ncat;.\\a\\0.jpg\r\n;gone.jpg\r\n",
        "photo,label\né,dog\na/0,cat\n",
        "é.jpg,dog\n0.jpg,cat\n0.jpg,cat\n",
        "id,path,class,notes\n1,/my/photos/b/é.jpg,dog,\n2,/my/photos/a/0.jpg,cat,blurred\n",
        "file,label\n5.jpg,\nb/4.jpg,\nb/é.jpg,dog\nb/1.jpg,\na/1.jpg,\na/0.jpg,cat\n",
    ],
)
def test_a_second_file_is_joined_on_ids(with_sheet, sheet):
    assert with_sheet(sheet, IDS) == ["cat", None, None, "dog", None, None]


def test_a_line_too_many_is_a_header_if_it_is_no_class(with_sheet):
    assert with_sheet("species\n" + "a\nb\n" * 3) == ["a", "b"] * 3


def test_a_quoted_blank_does_not_make_na_missing(with_sheet):
    assert with_sheet('""\nNA\na\n' * 2) == [None, "NA", "a"] * 2


def test_a_workbook_of_labels(tmp_path):
    np.savez(tmp_path / "x.npz", X=X, ids=np.arange(6) + 10)
    book = Workbook()
    for row in [(), ("Photo", "Kind"), (15, "007"), (10, 7), (11,), (12, "#N/A"), (13, "é")]:
        book.active.append(row)
    book.active.merge_cells("B4:B5")
    book.create_sheet("Unused")
    book.create_sheet("Classes").append(["a list for a drop-down menu"])
    for name in ("Read me", "Old"):
        sheet = book.create_sheet(name, 0)
        for row in [("Photo", "The file"), ("Kind", "The bird")]:
            sheet.append(row)
    book.save(tmp_path / "y.xlsx")
    with pytest.raises(ValueError, match="has the sheets 'Old', 'Sheet': hide or remove"):
        read_embeddings(tmp_path / "x.npz", tmp_path / "y.xlsx")
    book["Old"].sheet_state = "hidden"
    book.save(tmp_path / "y.xlsx")
    data = read_embeddings(tmp_path / "x.npz", tmp_path / "y.xlsx")
    assert known(data) == ["7", "7", None, "é", None, "007"]


@pytest.mark.parametrize("y", [np.eye(6), X[:, 0], ["cat", "cat", "Cat", "a", "b", "c"]])
def test_labels_do_not_stop_a_job_that_needs_none(tmp_path, y):
    np.savez(tmp_path / "x.npz", X=X, y=y, ids=IDS)
    data = read_unlabelled(tmp_path / "x.npz")
    assert (data.y, list(data.ids)) == (None, ["ids"])
    np.testing.assert_array_equal(data.X, X)


def test_every_view_of_an_image_gets_its_label(with_sheet):
    views = np.repeat(IDS[:3], 2)
    assert with_sheet("file,label\nb/1.jpg,cat\n", views) == [None] * 4 + ["cat"] * 2


def test_numeric_ids_are_not_confused_with_numeric_labels(with_sheet):
    expected = [None, None, None, None, 1, 0]
    assert with_sheet("digit,id\n0,5\n0,4\n", range(6)) == [None] * 4 + [0, 0]
    assert with_sheet("digit,photo\n0,5\n1,4\n", range(6), match="photo") == expected
    with pytest.raises(ValueError, match=r"'digit' on 'ids' or 'photo' on 'ids'.*--match"):
        with_sheet("digit,photo\n0,5\n1,4\n", range(6))
    assert with_sheet("digit,photo\n0,5\n1,4\n", range(6), id_columns=["photo"]) == expected


@pytest.mark.parametrize(
    ("sheet", "ids", "cause"),
    [
        ("label\na\nb\n", None, "has 2 labels for 6 rows"),
        ("a\nb\na\nb\na\nb\na\n", None, "has 7 labels for 6 rows"),
        ("species\na\nb\na\nb\na\n", None, "'species' could be a header or a label"),
        ("file,label\n0.jpg,a\n9.jpg,b\n", IDS, "no row of the embeddings has the id '9.jpg'"),
        ("9.jpg,a\n0.jpg,b\n", IDS, "no row of the embeddings has the id '9.jpg'"),
        ("file,label\n0.jpg,a\n1.jpg,b\n", IDS, "2 rows of the embeddings have the id '1.jpg'"),
        ("file,label\n0.jpg,a\n0.jpg,b\n", IDS, "labelled both 'a' and 'b'"),
        ("file,label\n" + "x.png,a\n" * 6, IDS, "column 'file' names rows.*'a/0.jpg'"),
        ("file,kind,notes\n0.jpg,a,b\n", IDS, "choose the labels among 'kind', 'notes' with"),
        ("file,label\n1,a\n", IDS, "2 rows of the embeddings have the id '1'"),
        ("file,label\n0.jpg,a\nTotal,1\n", IDS, "no row of the embeddings has the id 'Total'"),
        ("file,label\n0.jpg,a, b\n5.jpg,c, d\n", IDS, "line 2 has 3 cells"),
        ("file,label\n", IDS, "has no rows"),
        ("id,image\n1,0.jpg\n2,5.jpg\n", IDS, "numbers its rows but has no labels"),
    ],
)
def test_a_second_file_that_does_not_fit_is_refused(with_sheet, sheet, ids, cause):
    with pytest.raises(ValueError, match=rf"y\.csv: .*{cause}"):
        with_sheet(sheet, ids)


def test_two_pandas_indexes_in_different_orders_are_refused(tmp_path):
    FRAME.to_csv(tmp_path / "x.csv")
    pd.Series(DIGITS, name="label")[::-1].to_csv(tmp_path / "y.csv")
    with pytest.raises(ValueError, match="column '' names rows"):
        read_embeddings(tmp_path / "x.csv", tmp_path / "y.csv")


@pytest.mark.parametrize("text", ["=1+1", "+a", "-a", "@a", "-1+1", "\t=1", "'=1"])
def test_a_formula_is_guarded_reversibly(text):
    assert guarded(text) == "'" + text and unguarded(guarded(text)) == text


def test_predictions_can_be_read_back_as_labels(with_sheet):
    ids = ["=a", "-1", "c,d", "e\nf", "'g", "@h"]
    chances = np.tile([[0.25, 0.75], [0.9, 0.1]], (3, 1))
    columns, classes = {"prediction": np.array(ids)}, np.array(["=1+1", "-1"])
    file = io.StringIO()
    write_rows(file, prediction_rows(columns, classes, [chances[:4], chances[4:]], True))
    assert file.getvalue().splitlines()[:3] == [
        "input_prediction,prediction,probability,p(=1+1),p(-1)",
        "'=a,-1,0.75,0.25,0.75",
        "-1,'=1+1,0.9,0.9,0.1",
    ]
    labels = with_sheet(file.getvalue(), ids, label_column="prediction", missing_label="")
    assert labels == ["-1", "=1+1"] * 3


@pytest.mark.parametrize("column", ["id", ""])
def test_shuffled_row_numbers_are_not_ignored(tmp_path, column):
    np.save(tmp_path / "X.npy", np.eye(3))
    sheet = tmp_path / "labels.csv"
    sheet.write_text(f"{column},label\n2,c\n0,a\n1,b\n")
    with pytest.raises(ValueError, match="--match order"):
        read_embeddings(tmp_path / "X.npy", sheet)
    assert read_embeddings(tmp_path / "X.npy", sheet, match=column).y.tolist() == ["a", "b", "c"]
    assert read_embeddings(tmp_path / "X.npy", sheet, match="order").y.tolist() == ["c", "a", "b"]
    sheet.write_text(f"{column},label\n1,a\n2,b\n3,c\n")
    assert read_embeddings(tmp_path / "X.npy", sheet).y.tolist() == ["a", "b", "c"]
