"""One matrix gives one result however it was saved, and a bad file gets one line."""

import gzip
import json
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from safetensors.numpy import save_file

from eigendecay.files.embeddings import read_embeddings

X = np.random.default_rng(0).normal(size=(30, 4)).astype(np.float32)
Y = np.arange(30) % 3 - 1
FRAME = pd.DataFrame(X).add_prefix("f")
CSV = FRAME.to_csv(index=False)
LINES = "".join(f'{{"e": {row}, "notes": {{"a": [1, 2]}}}}\n' for row in X.tolist())


def text(content):
    return lambda path: path.write_bytes(content.encode())


def refusal(path, **options):
    with pytest.raises(ValueError) as error:
        read_embeddings(path, **options)
    message = str(error.value)
    assert message.startswith(f"{path}: ") and "\n" not in message
    return message


SAVED = {
    "plain.npy": lambda path: np.save(path, X),
    "fortran.npy": lambda path: np.save(path, np.asfortranarray(X)),
    "positional.npz": lambda path: np.savez(path, X),
    "any-key.npz": lambda path: np.savez_compressed(path, labels=X),
    "with-extras.npz": lambda path: np.savez(path, emb=X, version=1, names=["a", "b"]),
    "with-names.npz": lambda path: np.savez(path, emb=X, images=np.full((30, 1), "a")),
    "one.safetensors": lambda path: save_file({"embeddings": X}, path),
    "header.csv": text(CSV),
    "no-header.csv": text(CSV.partition("\n")[2]),
    "numbered-header.csv": text(pd.DataFrame(X).to_csv(index=False)),
    "index.csv": text(pd.DataFrame(X).to_csv()),
    "index-twice.csv": text(FRAME.reset_index(names="Unnamed: 0").to_csv()),
    "windows.CSV": text("\ufeff" + CSV.replace("\n", "\r\n")),
    "mark-no-header.csv": text("\ufeff" + CSV.partition("\n")[2]),
    "blank-rows.csv": text("\n" + CSV.replace("\n", "\n\n,,,\n  \n", 3)),
    "spaces.csv": text(CSV.replace(",", ", ")),
    "trailing-comma.csv": text(CSV.replace("\n", ",\n")),
    "tabs.tsv": text(CSV.replace(",", "\t")),
    "semicolons.csv": text(CSV.replace(",", ";")),
    "decimal-commas.csv": text(FRAME.to_csv(sep=";", decimal=",", header=False, index=False)),
    "savetxt.txt": lambda path: np.savetxt(path, X),
    "savetxt-header.csv": lambda path: np.savetxt(path, X, delimiter=",", header="a,b,c,d"),
    "lists.csv": text(pd.DataFrame({"text": "a; b", "embedding": X.tolist()}).to_csv()),
    "old-mac.csv": text(CSV.replace("\n", "\r")),
    "no-last-break.csv": text(CSV.strip().replace("\n", "\r\n")),
    "once-used-cells.csv": text(FRAME.to_csv().replace("\n", ",,\n") + ",,,,,,\n" * 3),
    "all-quoted.csv": text(FRAME.astype(str).to_csv(quoting=1)),
    "r-digits.csv": text(FRAME.to_csv(float_format="%.15g", index_label="...1")),
    "row-names.tsv": text(FRAME.to_csv(sep="\t", index_label=False)),
    "captions.csv": text(FRAME.assign(caption='a, "b"\nc').to_csv()),
    "scalars.csv": text(pd.DataFrame({"e": [str(list(row)) for row in X]}).to_csv()),
    "title.csv": text("Export, May\n\n" + CSV),
    "padded-titles.csv": text("Export,,,\nBy,me,,\n,,,\n" + CSV),
    "comments.txt": lambda path: np.savetxt(path, X, header="made by a script\nin May"),
    "sep.csv": text("sep=:\n" + CSV.replace(",", ":")),
    "double-spaced.csv": text(CSV.replace("\n", "\r\r\n")),
    "wavelengths.csv": text(FRAME.set_axis([400, 410, 420, 430], axis=1).to_csv(index=False)),
    "packed.csv.gz": FRAME.to_csv,
    "packed.tsv.bz2": lambda path: FRAME.to_csv(path, sep="\t"),
    "lines.jsonl": text(LINES),
    "lines.json": text("\ufeff" + LINES),
    "lines.jsonl.gz": lambda path: path.write_bytes(gzip.compress(LINES.encode())),
    "records.json": text(json.dumps(FRAME.to_dict("records"), indent=1)),
    "batches-of-one.jsonl": text("".join(f'{{"e": [{row}]}}\n' for row in X.tolist())),
    "pooled.npy": lambda path: np.save(path, X[:, :, None, None]),
    "one-batch.npz": lambda path: np.savez(path, X=X[None]),
    "batches-of-one.parquet": lambda path: pq.write_table(
        pa.table({"e": pa.array(X[:, None].tolist(), pa.list_(pa.list_(pa.float32())))}), path
    ),
    "book.xlsx": FRAME.to_excel,
    "offset.xlsx": lambda path: FRAME.to_excel(
        path, startrow=2, startcol=3, header=False, index=False
    ),
    "tensors.parquet": lambda path: pq.write_table(
        pa.table({"e": pa.FixedShapeTensorArray.from_numpy_ndarray(X)}), path
    ),
    "images.parquet": FRAME.assign(image=[{"bytes": b"\xff", "path": "a"}] * 30).to_parquet,
    "groups.parquet": lambda path: pd.DataFrame({"e": list(X)}).to_parquet(path, row_group_size=7),
    "columns.parquet": FRAME.to_parquet,
    "lists.parquet": pd.DataFrame({"embedding": list(X), "stars": Y, "raw": b"\xff"}).to_parquet,
}


@pytest.mark.parametrize("name", SAVED)
def test_every_form_gives_the_same_matrix(tmp_path, name):
    SAVED[name](tmp_path / name)
    data = read_embeddings(tmp_path / name)
    np.testing.assert_array_equal(data.X, X, strict=True)
    assert data.y is None and not data.labelled.any()


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("full", [False, True])
def test_text_keeps_the_precision_that_it_was_printed_from(tmp_path, dtype, full):
    values = np.random.default_rng(1).normal(size=(40, 5)).astype(dtype)
    pd.DataFrame(values).to_csv(tmp_path / "x.csv", float_format="%.18e" if full else None)
    np.testing.assert_array_equal(read_embeddings(tmp_path / "x.csv").X, values, strict=True)


@pytest.mark.parametrize(
    "values", [[[0.1, 0.25], [1.5, 0.3]], [[0.5, 1e-12], [0.25, 3e-12], [0.0625, 0]]]
)
def test_typed_and_tiny_numbers_are_not_rounded_away(tmp_path, values):
    pd.DataFrame(values).to_csv(tmp_path / "x.csv")
    np.testing.assert_allclose(read_embeddings(tmp_path / "x.csv").X, values, rtol=1e-7)


def test_a_rare_large_number_is_not_rounded_to_infinity(tmp_path):
    values = np.random.default_rng(1).normal(size=(5000, 4)).astype(np.float16).astype(float)
    values[77, 2] = 1e5 + 0.5
    np.savetxt(tmp_path / "x.txt", values)
    np.testing.assert_array_equal(read_embeddings(tmp_path / "x.txt").X, values)


@pytest.mark.parametrize("suffix", [".npy", ".safetensors"])
def test_a_large_file_is_not_copied(tmp_path, suffix):
    big, path = np.ones((40_000, 256), np.float16), tmp_path / f"x{suffix}"
    np.save(path, big) if suffix == ".npy" else save_file({"X": big}, path)
    tracemalloc.start()
    data = read_embeddings(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert data.X.dtype == np.float16 and peak < big.nbytes / 10


@pytest.mark.parametrize(("name", "needed"), [("any-key.npz", "[]"), ("index.csv", "['pyarrow']")])
def test_no_library_is_loaded_in_vain(tmp_path, name, needed):
    SAVED[name](tmp_path / name)
    code = (
        "import sys; from eigendecay.files.embeddings import read_embeddings as read;"
        "read(sys.argv[1]); print(sorted({'pandas', 'pyarrow', 'torch'} & set(sys.modules)))"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code, tmp_path / name], text=True)
    assert loaded.strip() == needed


@pytest.mark.parametrize("dtype", ["<f2", ">f2", "<f4"])
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinity")])
def test_a_non_finite_value_is_placed_in_an_array(tmp_path, dtype, value, word):
    values = np.full((3000, 128), -65504, dtype)
    values[2900, 7] = value
    np.save(tmp_path / "x.npy", values)
    assert f"{word} at index [2900, 7]" in refusal(tmp_path / "x.npy")


LISTS = pd.DataFrame({"e": [[1.5, 2], [3, 4], [5, 6]]})
BAD = {
    "nan.csv": (text("a,b\n\n0.5,1.5\n,\n2.5,nan\n"), "line 5, column 'b' has 'nan'"),
    "late-word.csv": (text("0.5,1.5\n" * 99 + "oops,1\n"), "line 100, column '1' has 'oops'"),
    "first-word.csv": (text("0.5,oops\n" + "0.5,1.5\n" * 3), "line 1, column '2' has 'oops'"),
    "hole.csv": (text("a,b\n0.5,\n1.5,2.5\n"), "line 2, column 'b' is blank"),
    "one-column.csv": (text("a\n0.5\nNA\n1.5\n2.5\n"), "line 3, column 'a' has 'NA'"),
    "first-holes.csv": (text(",0.5,\n" + "0.5,1.5,2.5\n" * 3), "line 1, column '1' is blank"),
    "blank-column.csv": (text("0.5,,1.5\n1.5,,2.5\n"), "line 1, column '2' is blank"),
    "all-nan.csv": (text("0.5,nan\n1.5,nan\n"), "line 1, column '2' has 'nan'"),
    "all-blank.csv": (text("f0,f1,f2\n0.5,,1.5\n"), "line 2, column 'f1' is blank"),
    "cut.csv": (text(CSV[:-30]), "line 31 has 2 cells but line 1 has 4"),
    "long-row.csv": (text(CSV + "1,2,3,4,5\n"), "line 32 has 5 cells"),
    "open-quote.csv": (text("f,note\n" + "0.5,a\n" * 30 + '0.5,"b\n1.5,c\n'), "line 32 is cut off"),
    "short-header.csv": (text(CSV.replace(",f3", "")), "line 2 has 4 cells but line 1 has 3"),
    "joined.csv": (text(CSV + CSV), "line 32, column 'f0' has 'f0'"),
    "r-missing.csv": (text('"a","b"\n0.5,1.5\nNA,NA\n'), "line 3, column 'a' is missing"),
    "sums.csv": (
        text(CSV + ",".join(map(str, X.sum(axis=0)))),
        "line 32 is the sum of the others",
    ),
    "totals.xlsx": (pd.concat([FRAME, FRAME.agg(["sum"])]).to_excel, "row 32 is the sum of"),
    "hole.xlsx": (FRAME.assign(f1=FRAME.f1[:5]).to_excel, "row 7, column 'f1' is blank"),
    "formula.xlsx": (FRAME.assign(label="=1+1").to_excel, "cell F2 is a formula that was never"),
    "no-cells.xlsx": (pd.DataFrame().to_excel, "is empty"),
    "elided.csv": (text(pd.DataFrame({"e": [np.full(2000, 0.5)] * 3}).to_csv()), "with '...'"),
    "tensors.csv": (text('n,e\n1,"tensor([0.5, 1.5])"\n'), "line 2, column 'e' has 'tensor([0.5'"),
    "boxes.csv": (text(FRAME.assign(f4=0.5, box="[1, 2]").to_csv()), "'box', 'f*' could each be"),
    "nested.parquet": (
        pd.DataFrame({"e": [[[0.5, 1], [2, 3]]], "n": 1.5}).to_parquet,
        "lists of lists",
    ),
    "empty-lists.parquet": (
        lambda path: pq.write_table(pa.table({"e": pa.array([[]], pa.list_(pa.float32()))}), path),
        "holds empty lists",
    ),
    "twice.csv": (text("a,a\n0.5,1.5\n"), "more than one column is named 'a'"),
    "years.csv": (text("2020,2021\n0.5,1.5\n"), "could be data or column names"),
    "thousands.csv": (text("a;b\n1,234;0.5\n2,345;1.5\n"), "column 'a' has '1,234'"),
    "header-only.csv": (text("a,b\n"), "has no rows"),
    "blank.csv": (text("\n\n"), "is empty"),
    "words.csv": (text("a,b\nc,d\n"), "no features"),
    "utf16.csv": (lambda path: path.write_text(CSV, "utf-16"), "UTF-8"),
    "latin.csv": (
        lambda path: path.write_text("f,n\n" + "0.5,a\n" * 9999 + "1,é", "cp1252"),
        "UTF-8",
    ),
    "short-list.parquet": (
        pd.DataFrame({"e": [[1.5, 2], [3], [4, 5]]}).to_parquet,
        "row 1 (from 0), column 'e' has 1 values, not 2",
    ),
    "null-in-list.parquet": (
        pd.DataFrame({"e": [[1.5, 2], [3, 4], [None, 5]]}).to_parquet,
        "row 2 (from 0), column 'e' is missing",
    ),
    "two-lists.parquet": (LISTS.assign(g=LISTS.e).to_parquet, "choose with --features"),
    "vector.npy": (lambda path: np.save(path, X[0]), "shape (rows, features), got (4,)"),
    "no-rows.npy": (lambda path: np.save(path, X[:0]), "has no rows"),
    "objects.npy": (lambda path: np.save(path, X.astype(object)), "never loaded"),
    "objects.npz": (lambda path: np.savez(path, X=X, y=Y.astype(object)), "'y' holds Python"),
    "two.npz": (lambda path: np.savez(path, train=X, test=X), "holds 'train', 'test'"),
    "short-y.npz": (lambda path: np.savez(path, X=X, y=Y[1:]), "(29,), but 'X' has 30 rows"),
    "one-hot.npz": (lambda path: np.savez(path, X=X, y=np.eye(3)[Y]), "not one value a row"),
    "sheet.xlsx": (text("PK"), "not a workbook"),
    "rows.xml": (text("<a/>"), "save it as one of"),
    "no-records.json": (text("[]"), "not a list of records"),
    "cut.json": (text(LISTS.to_json(orient="records")[:-1]), "cut off"),
    "cut.jsonl": (text(LINES[:-9]), "line 30 column"),
    "hole.jsonl": (text(LINES + '{"e": null}'), "row 30 (from 0), column 'e' has 0 values"),
    "cut.csv.gz": (lambda path: path.write_bytes(gzip.compress(CSV.encode())[:-99]), "cut off"),
    "tokens.npy": (lambda path: np.save(path, X.reshape(30, 2, 2)), "got (30, 2, 2)"),
    "photos": (lambda path: path.mkdir(), "is a folder"),
    "absent.npy": (lambda path: None, "no such file"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, name):
    write, cause = BAD[name]
    write(tmp_path / name)
    assert cause in refusal(tmp_path / name)


@pytest.mark.parametrize(
    "name", ["plain.npy", "any-key.npz", "one.safetensors", "lists.parquet", "book.xlsx"]
)
@pytest.mark.parametrize("kept", [0, 0.05, 0.9])
def test_a_cut_off_file_is_refused(tmp_path, name, kept):
    path = tmp_path / name
    SAVED[name](path)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    assert ("cut off" if kept else "is empty") in refusal(path)


def test_text_of_several_blocks_keeps_its_order_and_its_places(tmp_path):
    rows = "".join(f'"a\n{row}",{row}.5,{"0.25," * 40}1.5\n' for row in range(25_000))
    (path := tmp_path / "x.csv").write_text(rows)
    data = read_embeddings(path)
    np.testing.assert_array_equal(data.X[:, 0], np.arange(25_000) + 0.5)
    assert data.ids["1"][-1] == "a\n24999"
    path.write_text(rows.replace(",24000.5,", ",inf,"))
    assert "line 48001, column '2' has 'inf'" in refusal(path)


@pytest.mark.parametrize("name", ["x.csv", "bare.csv", "x.parquet", "x.jsonl", "lists.csv"])
def test_true_and_false_are_one_and_zero(tmp_path, name):
    frame, path = FRAME > 0, tmp_path / name
    {
        "x.csv": frame.to_csv,
        "bare.csv": lambda path: frame.to_csv(path, header=False, index=False),
        "x.parquet": frame.to_parquet,
        "x.jsonl": lambda path: frame.to_json(path, orient="records", lines=True),
        "lists.csv": pd.DataFrame({"e": (X > 0).tolist()}).to_csv,
    }[name](path)
    np.testing.assert_array_equal(read_embeddings(path).X, X > 0)


def test_shards_are_joined_in_natural_order(tmp_path):
    for n, rows in enumerate(np.array_split(np.arange(30), 12)):
        labels = {"y": Y[rows] + 1} if n else {}
        np.savez(tmp_path / f"part_{n}.npz", X=X[rows], ids=rows, **labels)
    for name in ("README.txt", "._part_0.npz", "_SUCCESS"):
        (tmp_path / name).write_text("not a shard")
    data = read_embeddings(tmp_path)
    np.testing.assert_array_equal(data.X, X, strict=True)
    assert data.ids["ids"].tolist() == list(map(str, range(30)))
    assert data.labelled.tolist() == [False] * 3 + [True] * 27
    np.testing.assert_array_equal(data.y[3:], Y[3:] + 1)
    (labels := tmp_path / "round1.csv").write_text("id,label\n29,cat\n")
    assert np.flatnonzero(read_embeddings(tmp_path, labels).labelled).tolist() == [29]
    assert "the formats '.csv', '.npz'" in refusal(tmp_path)


def test_labels_and_predictions_beside_shards_are_no_shards(tmp_path):
    for name, rows in {"part_1": FRAME[:10], "part_2": FRAME[10:20], "rest": FRAME[20:]}.items():
        rows.to_csv(tmp_path / f"{name}.csv")
    for name in ("labels", "predictions"):
        (tmp_path / f"{name}.csv").write_text("row,label\n0,cat\n")
    np.testing.assert_array_equal(read_embeddings(tmp_path).X, X)


def test_labels_may_be_shards_too(tmp_path):
    np.save(tmp_path / "x.npy", X)
    (tmp_path / "y").mkdir()
    for n, part in enumerate(np.array_split(Y, 12)):
        np.save(tmp_path / "y" / f"{n}.npy", part)
    np.testing.assert_array_equal(read_embeddings(tmp_path / "x.npy", tmp_path / "y").y, Y)


def test_shards_are_aligned_by_their_column_names(tmp_path):
    FRAME[:20].to_csv(tmp_path / "a.csv")
    FRAME.iloc[20:, ::-1].to_csv(tmp_path / "b.csv")
    np.testing.assert_array_equal(read_embeddings(tmp_path).X, X)
    FRAME.iloc[:, 1:].to_csv(tmp_path / "c.csv")
    with pytest.raises(ValueError, match=r"c\.csv: has 3 features, but .*a\.csv has 4"):
        read_embeddings(tmp_path)


def test_a_long_embedding_fits_in_one_cell(tmp_path):
    wide = np.random.default_rng(0).normal(size=(3, 16_384))
    pd.DataFrame({"e": wide.tolist()}).to_csv(tmp_path / "x.csv")
    np.testing.assert_array_equal(read_embeddings(tmp_path / "x.csv").X, wide)


def test_features_are_chosen_by_name_or_pattern(tmp_path):
    np.savez(tmp_path / "x.npz", train=X, test=X[:5])
    FRAME.assign(score=0.5).to_csv(tmp_path / "x.csv")
    np.testing.assert_array_equal(read_embeddings(tmp_path / "x.npz", features="test").X, X[:5])
    np.testing.assert_array_equal(read_embeddings(tmp_path / "x.csv", features="f*").X, X)


class TestTorch:
    @pytest.fixture
    def torch(self):
        return pytest.importorskip("torch")

    def test_a_tensor_a_pair_and_a_dict(self, tmp_path, torch):
        path, tensor = tmp_path / "x.pt", torch.tensor(X, requires_grad=True)
        for content, labels in [
            (tensor, None),
            ((tensor, torch.tensor(Y)), Y),
            ({"features": tensor, "labels": Y.tolist(), "args": {"lr": 0.1}}, Y),
        ]:
            torch.save(content, path)
            data = read_embeddings(path)
            np.testing.assert_array_equal(data.X, X, strict=True)
            np.testing.assert_array_equal(data.y, labels)

    def test_bfloat16_is_widened_exactly(self, tmp_path, torch):
        from safetensors.torch import save_file

        tensor = torch.tensor(X).bfloat16()
        torch.save(tensor, tmp_path / "x.pt")
        save_file({"y": torch.tensor(Y), "X": tensor}, tmp_path / "x.safetensors")
        for name in ("x.pt", "x.safetensors"):
            np.testing.assert_array_equal(read_embeddings(tmp_path / name).X, tensor.float())

    def test_other_objects_and_damage_are_refused(self, tmp_path, torch):
        path = tmp_path / "x.pt"
        torch.save(torch.nn.Linear(2, 2), path)
        assert "never loaded" in refusal(path)
        torch.save([torch.tensor(X)] * 2, path)
        assert "not one value a row" in refusal(path)
        path.write_bytes(path.read_bytes()[:300])
        assert "cut off" in refusal(path)
