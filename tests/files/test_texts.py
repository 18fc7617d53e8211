"""Finding the texts, ids and labels in a table."""

import pytest

from eigendecay.files.texts import holds_texts, read_texts
from sentences import sheet

A, B = "my card has not come", "how do I pay, please"


@pytest.fixture
def read(tmp_path):
    def call(content, *options, name="t.csv"):
        (tmp_path / name).write_text(content, "utf-8")
        return read_texts(tmp_path / name, *options)

    return call


@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "tsv", "xlsx", "parquet", "jsonl"])
def test_every_kind_of_table_gives_the_same(suffix, tmp_path):
    table, path = sheet(6), tmp_path / f"t.{suffix}"
    table.loc[1, ["body", "label"]] = ['=1+1, "猫"; a\tb', None]
    if suffix == "jsonl":
        table.to_json(path, orient="records", lines=True)
    elif suffix == "xlsx":
        table.replace("^=", "", regex=True, inplace=True)
        table.to_excel(path, index=False)
    elif suffix == "parquet":
        table.to_parquet(path)
    else:
        table.to_csv(path, sep="\t" if suffix == "tsv" else ",", index=False)
    found = read_texts(path)
    assert (found.column, found.texts.tolist()) == ("body", table.body.tolist())
    assert found.ids["ids"].tolist() == table.id.tolist()
    assert found.labels.tolist() == table.label.fillna("").tolist()
    assert holds_texts(path, None)


def test_a_folder_of_tables_is_one_table(tmp_path):
    for part in (2, 10):
        sheet(12)[part : part + 2].to_parquet(tmp_path / f"part-{part}.parquet")
    assert read_texts(tmp_path).ids["ids"].tolist() == ["t2", "t3", "t10", "t11"]


@pytest.mark.parametrize(
    ("content", "column"),
    [
        (f'message\n{A}\n"{B}"\n', "message"),
        (f'when,who,stars,message\n2020-01-01 10:00,a@b.c,4,{A}\n2021-01-01,d,5,"{B}"', "message"),
        (f'title,Text\nin the post,{A}\nsome money,"{B}"\n', "Text"),
        (f'queue,message\nfirst line,{A}\nfirst line,"{B}"\n', "message"),
        (f'id,product_name,code\n1,{A},a1\n2,"{B}",b2\n', "product_name"),
    ],
)
def test_the_one_plausible_column_is_found(content, column, read):
    found = read(content)
    assert (found.column, found.texts.tolist()) == (column, [A, B])


def test_texts_without_spaces_count_as_texts(read):
    assert read("code,内容\na1,我的卡还没到\nb2,怎么付款\n").column == "内容"


def test_a_txt_file_is_one_text_per_line_unless_it_has_a_header(read):
    assert read(f"{B}\r\n{A}\n\n", name="t.txt").texts.tolist() == [B, A]
    assert read(f"id,text\n7,{A}\n", name="t.txt").texts.tolist() == [A]


def test_columns_without_a_header_are_numbered(read):
    found = read(f'0,{A}\n1,"{B}"\n', "2", "1")
    assert (found.texts.tolist(), found.labels.tolist()) == ([A, B], ["0", "1"])


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (f"title,body\nin the post,{A}\nsome money,{A}!\n", (), "'title', 'body' could each"),
        (f"{A},card\n{A}!,pay\n", (), "could be data or a header"),
        ("id,label\n1,cat\n2,dog\n", (), "looks like texts"),
        ("id,stars\n1,4\n2,5\n", (), "looks like texts"),
        (f"id,body\n1,{A}\n", ("text",), "no column 'text'; it has 'id', 'body'"),
        (f"id,body\n1,{A}\n", ("body", "body"), "both the texts and the labels"),
        ("id,body\n1,\n2, \n", ("body",), "is empty"),
        (f"text,label,class\n{A},a,b\n", (), "choose with --label-column"),
        (f"text,id,X\n{A},a,b\n", (None, None, ["id", "X"]), "has its own 'X'"),
    ],
)
def test_doubt_is_an_error(content, options, cause, read):
    with pytest.raises(ValueError, match=cause):
        read(content, *options)


def test_ids_must_tell_the_rows_apart_unless_they_are_named(read):
    content = f"user_id,ticket_id,text\nu,007,{A}\nu,008,{A}\n"
    assert {k: list(v) for k, v in read(content).ids.items()} == {"ids": ["007", "008"]}
    named = read(content, None, None, ["user_id", "text"]).ids
    assert {k: list(v) for k, v in named.items()} == {"ids": ["u", "u"], "text": [A, A]}
    with pytest.warns(UserWarning, match="'user_id' has blanks or repeats"):
        assert read(content.replace("008", "007")).ids["ids"].tolist() == ["0", "1"]


def test_an_empty_text_keeps_its_row(read):
    with pytest.warns(UserWarning, match="1 of 3 texts are empty.*'1'"):
        assert read(f'text\n{A}\n""\n{A}\n').texts.tolist() == [A, "", A]
