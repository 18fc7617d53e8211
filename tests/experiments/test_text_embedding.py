import json
import shutil

import numpy as np
import pytest
from safetensors.torch import load_file, save_file
from sentence_transformers import SentenceTransformer

from eigendecay.experiments.embedding import embed, features, plans
from eigendecay.experiments.embedding.texts import FrozenText
from eigendecay.files.embeddings import read_embeddings
from eigendecay.files.encoder_record import mismatch
from sentences import sheet, text_encoder

TABLE = sheet()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return text_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="module")
def library(folder):
    return SentenceTransformer(str(folder), device="cpu", local_files_only=True)


@pytest.fixture
def copy(folder, tmp_path):
    return shutil.copytree(folder, tmp_path / "copy")


def record_of(encoder, tmp_path):
    TABLE[:2].to_csv(tmp_path / "two.csv", index=False)
    embed(tmp_path / "two.csv", encoder, tmp_path / "two.npz", overwrite=True)
    return read_embeddings(tmp_path / "two.npz").encoder


@pytest.mark.parametrize("batch_size", [None, 4])
def test_features_are_the_librarys(batch_size, folder, library):
    texts = [*TABLE.body, "", "cat dog " * 50_000, " " * 500 + "soup", "x" * 500 + " sun"]
    with pytest.warns(UserWarning, match="1 of 34 distinct texts were cut to the 12 tokens"):
        found = features(texts, folder, batch_size=batch_size)
    expected = library.encode([text[:2000] for text in texts])
    np.testing.assert_allclose(found, expected, atol=1e-5)
    np.testing.assert_allclose(features([None, np.nan], library), expected[[30, 30]], atol=1e-5)


def test_a_job_resumes_and_embeds_each_text_once(folder, library, tmp_path, monkeypatch):
    table, out = TABLE.assign(body=[*TABLE.body[:12], *TABLE.body[:18][::-1]]), tmp_path / "a.npz"
    table.to_csv(tmp_path / "t.csv", index=False)
    seen, original = [], FrozenText.features

    def counted(self, texts, advance):
        if len(seen) == 10:
            seen.append("stop")
            raise KeyboardInterrupt
        seen.extend(texts)
        return original(self, texts, advance)

    monkeypatch.setattr(plans, "ROWS_IN_A_PART", 5)
    monkeypatch.setattr(FrozenText, "features", counted)
    with pytest.raises(KeyboardInterrupt):
        embed(tmp_path / "t.csv", folder, out)
    assert embed(tmp_path / "t.csv", folder, out) == embed(tmp_path / "t.csv", folder, out)
    assert sorted(seen) == sorted({*table.body, "stop"})
    data = read_embeddings(out)
    np.testing.assert_allclose(data.X, library.encode(list(table.body)), atol=1e-5)
    np.testing.assert_array_equal(data.X[0], data.X[-1])
    assert (list(data.ids["ids"]), list(data.y)) == (list(table.id), list(table.label))
    assert TABLE.body[0].encode("utf-32-le") not in out.read_bytes()

    table.assign(label="other").to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(ValueError, match="pass --overwrite"):
        embed(tmp_path / "t.csv", folder, out)


def test_a_sample_keeps_its_ids_and_labels(library, tmp_path):
    TABLE.to_csv(tmp_path / "t.csv", index=False)
    embed(tmp_path / "t.csv", library, tmp_path / "a.npz", limit=4)
    saved = np.load(tmp_path / "a.npz")
    rows = TABLE.set_index("id").loc[saved["ids"]]
    np.testing.assert_allclose(saved["X"], library.encode(list(rows.body)), atol=1e-5)
    assert (len(rows), list(saved["y"])) == (4, list(rows.label))


def test_the_record_follows_what_changes_the_features(folder, library, copy, tmp_path):
    own = record_of(folder, tmp_path)
    weights = load_file(copy / "model.safetensors")
    save_file({k: v for k, v in weights.items() if "pooler" not in k}, copy / "model.safetensors")
    assert mismatch(record_of(copy, tmp_path), own) is None
    assert mismatch(record_of(library, tmp_path), own) is None
    tokens = (copy / "tokenizer.json").read_text("utf-8")
    (copy / "tokenizer.json").write_text(tokens.replace('"soup"', '"stew"'), "utf-8")
    assert "tokenizer" in mismatch(record_of(copy, tmp_path), own)[0]
    for change, word in ({"pooling": "cls"}, "cls"), ({"max_tokens": 20}, "20"), ({"seed": 1}, ""):
        other = record_of(text_encoder(tmp_path / "other", **change), tmp_path)
        assert word in mismatch(other, own)[0].partition("with")[2]


def test_an_incomplete_encoder_is_refused(copy):
    weights = load_file(copy / "model.safetensors")
    del weights["embeddings.position_embeddings.weight"]
    save_file(weights, copy / "model.safetensors")
    with pytest.raises(
        ValueError, match=r"lack the tensors 'embeddings\.position_embeddings\.weight'"
    ):
        features(["cat"], copy)
    (copy / "tokenizer.json").unlink()
    with pytest.raises(ValueError, match="tokenizer"):
        features(["cat"], copy)


def test_an_encoders_own_code_is_never_run(copy, tmp_path):
    (copy / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\nclass Step: ...")
    modules = json.loads((copy / "modules.json").read_text())
    modules[1]["type"] = "own.Step"
    (copy / "modules.json").write_text(json.dumps(modules))
    with pytest.raises(ValueError, match="code of its own, which is never run"):
        features(["cat"], copy)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("items", "options", "cause"),
    [
        ("one text", {}, "list of texts"),
        ([], {}, "list of texts"),
        (np.zeros((2, 8, 8)), {}, "from_arrays"),
        (["cat"], {"size": 8}, "size is an option for images"),
    ],
)
def test_bad_input(items, options, cause, library):
    with pytest.raises(ValueError, match=cause):
        features(items, library, **options)
