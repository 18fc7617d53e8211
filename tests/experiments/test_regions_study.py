import json
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from eigendecay.experiments.data.arrays import from_arrays
from eigendecay.experiments.encoders.networks import build_encoder
from eigendecay.experiments.result import RECORDED, Result
from eigendecay.experiments.studies import regions, regions_long
from eigendecay.experiments.studies._shared import region_claims, region_statistics
from eigendecay.experiments.studies._shared.region_claims import (
    METHODS,
    judge,
    judge_collapse,
    warnings_of_collapse,
)
from eigendecay.experiments.study import Workspace, run_study
from eigendecay.experiments.training.learner import Learner
from eigendecay.paper_figs.studies.regions import FIGURES
from eigendecay.paper_figs.studies.regions_long import FIGURES as LONG_FIGURES
from pictures import stripes


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    for seed, name in enumerate(regions.RATES):
        X, y = stripes(90, seed=seed)
        X = X[..., 0]
        np.savez(
            folder / f"{name}.npz", X_train=X[:70], y_train=y[:70], X_test=X[70:], y_test=y[70:]
        )
    return Workspace(folder, folder / "runs")


@pytest.fixture(scope="module")
def smoke(workspace):
    return run_study("regions", "smoke", workspace)


def test_smoke_runs_all_fourteen_pairs_and_draws_them(smoke):
    runs = smoke.data["runs"]
    assert len({(run["dataset"], run["method"]) for run in runs}) == 14
    assert len({str(run["regions"]) for run in runs}) == len(runs)
    for run in runs:
        assert np.shape(run["regions"]) == (3, 2)
        assert_allclose(np.sum(run["sides"], axis=1), 1, atol=1e-3)
        if run["seed"] == 0:
            picture = smoke.data["pictures"][run["dataset"]][run["method"]]
            assert picture["regions"] == run["regions"][-1][0]
    assert len(smoke.data["claims"]) == 9
    for build in FIGURES.values():
        assert any(axes.has_data() for axes in build(smoke).axes)


def test_the_runs_have_the_names_that_the_release_gave(smoke, workspace):
    released = json.loads((Path(__file__).parents[1] / "data/cache-v1/names.json").read_bytes())
    assert {path.name for path in workspace.runs.glob("regions/*")} >= set(released["regions"])


def test_finished_runs_are_skipped(smoke, workspace, monkeypatch):
    monkeypatch.delattr(Learner, "step")
    assert run_study("regions", "smoke", workspace).data == smoke.data


def test_a_killed_study_resumes_to_the_same_result(smoke, workspace, tmp_path, monkeypatch):
    settings = replace(regions.SCALES["smoke"], datasets=("mnist",), methods=("moco",))
    fresh, step, calls = replace(workspace, runs=tmp_path), Learner.step, []

    def dying(*arguments):
        calls.append(1)
        if len(calls) == 14:
            raise KeyboardInterrupt
        return step(*arguments)

    monkeypatch.setattr(Learner, "step", dying)
    with pytest.raises(KeyboardInterrupt):
        regions.run(settings, fresh)
    resumed = regions.run(settings, fresh)
    assert resumed["runs"] == region_claims.select(
        smoke.data["runs"], dataset="mnist", method="moco"
    )
    assert resumed["collapse"] == smoke.data["collapse"]


def test_the_long_study_warps_its_views_and_measures_every_few_epochs(workspace):
    result = run_study("regions-long", "smoke", workspace)
    assert [run["method"] for run in result.data["runs"]] == list(METHODS)
    assert [found["claim"] for found in result.data["claims"]] == [
        "fewer",
        "rise",
        "merge",
        "order",
    ]
    for run in result.data["runs"]:
        assert len(run["regions"]) == len(run["accuracy"]) == 3
        assert result.data["pictures"]["mnist"][run["method"]]["regions"] == run["regions"][-1][0]
    training, pictures = (build(result) for build in LONG_FIGURES.values())
    assert list(training.axes[0].lines[0].get_xdata()) == [0, 2, 4]
    assert sum(axes.has_data() for axes in pictures.axes) == 7
    config = regions_long.SCALES["cpu"].training("mnist", "moco", 0)
    assert (config.views, config.epochs, config.batch_size, config.lr) == ("digits", 100, 64, 0.008)


def test_the_paper_scale_follows_tables_5_and_6():
    def row(dataset, method):
        c = regions.SCALES["paper"].training(dataset, method, 0)
        return c.epochs, c.batch_size, c.lr, c.weight_decay, c.temperature

    assert regions.SCALES["paper"].training("mnist", "byol", 0).views == "digits"
    assert row("mnist", "moco") == (100, 64, 0.008, 1e-5, 0.2)
    assert row("mnist", "triplet") == (100, 256, 0.02, 0, 0.05)
    assert row("fashion-mnist", "supcon") == (100, 256, 0.01, 1e-5, 0.05)
    assert row("fashion-mnist", "supervised")[:4] == (100, 256, 0.02, 0)
    assert row("fashion-mnist", "byol")[:4] == (100, 256, 0.04, 1e-5)


def test_calibration_centres_a_copy():
    config = replace(regions.SCALES["smoke"].training("mnist", "simclr", 0), views="none")
    images, encoder = from_arrays(stripes()[0]), build_encoder(config, 8, [0] * 3, [1] * 3).eval()
    copy = region_statistics.calibrated(encoder, images, config)
    inputs = torch.from_numpy(region_statistics.inputs_of(copy, images))
    assert copy.network[:3](inputs).mean(0).abs().max() < 1e-4
    assert encoder.network[:3](inputs).mean(0).abs().max() > 0.1


def test_pictures_survive_their_encoding():
    ink = np.random.default_rng(0).uniform(0, regions.INK_OF_BLACK, (7, 7))
    decoded = regions.decode_picture(regions.encode_picture(ink), 7)
    assert abs(decoded - ink).max() <= regions.INK_OF_BLACK / 6


def made_up(method, counts, accuracy=0.9, noise=1.0):
    epochs = len(counts)
    return (
        {"dataset": "mnist", "batch_norm": True, "method": method, "steps": 10 * (epochs - 1)}
        | {"regions": [[count * noise] for count in counts]}
        | {key: [[noise] * 5] * epochs for key in ("area", "eccentricity")}
        | {key: [5 * noise] * epochs for key in ("nesum", "beta", "projector_nesum")}
        | {"accuracy": [accuracy * noise] * epochs}
    )


def verdicts(changes=None, accuracy=0.9, forced=(100, 100, 50, 50), alarm=2):
    counts = dict.fromkeys(METHODS, (100, 200, 300, 300))
    counts |= dict.fromkeys(region_claims.CONTRASTIVE, (100, 150, 150, 150))
    counts |= dict.fromkeys(region_claims.DISTILLING, (100, 110, 90, 80)) | (changes or {})
    runs = [made_up(m, c, accuracy if m == "byol" else 0.9) for m, c in counts.items()]
    healthy = [made_up("simsiam", [100] * 4, noise=noise) for noise in (0.99, 1.01)]
    run = made_up("simsiam", forced)
    run["projector_nesum"][alarm] = 1.1
    collapse = {"forced": [run], "warnings": warnings_of_collapse(healthy, [run])}
    claims = [*judge(runs), judge_collapse(collapse)]
    return {found["claim"] for found in claims if not found["reproduced"]}


def test_each_verdict_can_go_either_way():
    assert verdicts() == set()
    assert verdicts({"moco": (100, 150, 200, 250)}) == {"fewer"}
    assert verdicts(accuracy=0.5) == {"fewer"}
    assert verdicts({"simclr": (100, 100, 120, 150)}) == {"rise"}
    assert verdicts({"byol": (100, 110, 120, 120)}) == {"merge"}
    assert verdicts({"triplet": (100, 300, 300, 140)}) == {"order"}
    assert verdicts(alarm=1) == {"collapse"}
    assert verdicts(forced=(100, 50, 50, 100)) == {"collapse"}


def test_the_recorded_result_is_of_these_settings_and_rules():
    recorded = Result.load(RECORDED / "regions-cpu.json")
    assert recorded.config == json.loads(json.dumps(asdict(regions.SCALES["cpu"])))
    assert recorded.data["claims"] == [
        *judge(recorded.data["runs"]),
        judge_collapse(recorded.data["collapse"]),
    ]
    assert len(recorded.data["runs"]) == 14 * 4


def test_the_recorded_long_result_is_of_these_rules():
    recorded = Result.load(RECORDED / "regions-long-cpu.json").data
    assert recorded["claims"] == judge(recorded["runs"])
    assert [len(run["regions"]) for run in recorded["runs"]] == [26] * 7
