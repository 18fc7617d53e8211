import json
from dataclasses import replace
from pathlib import Path

import pytest

from eigendecay.experiments.result import Result, recorded
from eigendecay.experiments.study import load_study, study_names
from eigendecay.experiments.sweeps.keys import key_fields

SAMPLE = Path(__file__).parents[1] / "data" / "result-v1.json"


def test_run_lists_the_studies_and_names_an_unknown_one(cli):
    assert "ridge-dip" in cli("run").out
    assert "choose from fig2, fig3" in cli("run", "nope").err
    assert "choose from smoke, cpu, paper" in cli("run", "ridge-dip", "--scale", "huge").err


def test_a_run_records_how_it_was_made_and_draws_its_figure(cli, tmp_path):
    result = Result.load(Path(cli("run", "ridge-dip", "--scale", "smoke").out.strip()))
    assert (result.study, result.scale, result.config["seed"]) == ("ridge-dip", "smoke", 0)
    assert "numpy" in result.environment["versions"]
    assert (tmp_path / "out/ridge_dip-smoke.png").stat().st_size


def test_a_version_1_result_opens_whole_and_redraws(cli, tmp_path):
    assert Result.load(SAMPLE).data == json.loads(SAMPLE.read_bytes())["data"]
    assert cli("figures", SAMPLE).status == 0
    assert (tmp_path / "out/ridge_dip-smoke.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("text", ["", "[1]", "{}", '{"format_version": 99}'])
def test_a_file_that_is_no_result_is_named(cli, tmp_path, text):
    (tmp_path / "odd.json").write_text(text)
    assert "odd.json is not a result" in cli("figures", "odd.json").err


def test_a_recorded_study_is_redrawn_by_name(cli):
    assert cli("figures", "fig5").out.split() == ["out/fig5_crossing.png", "out/fig5_crossing.pdf"]
    assert "fig55 is neither a file nor one of" in cli("figures", "fig55").err


def leaves(value, path=()):
    if not isinstance(value, dict | list):
        return {(path, value)}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {leaf for key, part in parts for leaf in leaves(part, (*path, key))}


def test_every_study_is_recorded_whole_under_its_present_settings():
    assert sorted(recorded()) == sorted(study_names())
    for name, path in recorded().items():
        result = Result.load(path)
        assert (result.study, result.scale) == (name, "cpu")
        # An older record lacks the later settings, which must then be at their defaults.
        needed, whole = (
            leaves(json.loads(json.dumps(load_study(name).SCALES["cpu"], default=fields)))
            for fields in (key_fields, vars)
        )
        assert needed <= leaves(result.config) <= whole
        assert not result.data.get("failed")


def test_a_result_that_lacks_a_part_is_refused(cli, tmp_path):
    replace(Result.load(SAMPLE), data={}).save(tmp_path / "odd.json")
    assert "not a whole result of ridge-dip" in cli("figures", "odd.json").err
