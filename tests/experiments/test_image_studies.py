"""He & Ozay's experiments: each runs at smoke scale, and paper scale is Appendix C."""

import hashlib
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from PIL import Image

from eigendecay.experiments.compact_values import unpack
from eigendecay.experiments.data import published
from eigendecay.experiments.data.gratings import gratings
from eigendecay.experiments.data.shifts import SHIFTS, shifted
from eigendecay.experiments.encoders.networks import resnet
from eigendecay.experiments.pretrained import paper_checkpoints
from eigendecay.experiments.result import Result
from eigendecay.experiments.studies._shared.scales import FIGURE_SETUPS, TABLE_SETUPS
from eigendecay.experiments.study import Workspace, load_study, run_study, study_names
from eigendecay.experiments.sweeps.cache import Cache
from eigendecay.experiments.sweeps.inputs import Downloaded
from eigendecay.paper_figs import draw
from eigendecay.paper_figs.studies._shared import tables
from eigendecay.paper_figs.studies._shared.captions import runs
from eigendecay.theory.spectrum import fit_power_law
from pictures import write_folder

STUDIES = [name for name in study_names() if name.startswith(("fig", "table", "theory", "steer"))]
CHANCE = 100 / 6


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("smoke")


@pytest.fixture(scope="module")
def smoke(folder):
    """Every study's result, as it is read back from its file."""
    for name in STUDIES:
        run_study(name, "smoke", Workspace(folder / "none", folder)).save(folder / f"{name}.json")
    return {name: Result.load(folder / f"{name}.json") for name in STUDIES}


def paper(name):
    return load_study(name).SCALES["paper"]


@pytest.mark.parametrize("name", STUDIES)
def test_a_study_runs_whole_and_its_figures_name_their_scale(name, smoke):
    result = smoke[name]
    assert not result.data.get("failed")
    json.dumps(result.data, allow_nan=False)
    assert "seed" in str(result.config) or "draws" in str(result.config)
    for run in result.data.get("runs", ()):
        assert {"torch", "eigendecay"} <= run["environment"]["versions"].keys()
    for build in draw._module(name).FIGURES.values():
        figure = build(result)
        assert "smoke scale" in figure.get_suptitle()
        assert any(axes.has_data() for axes in figure.axes)


@pytest.mark.parametrize("name", [name for name in STUDIES if name not in ("fig2", "fig5", "fig9")])
def test_figures_are_drawn_from_any_one_run_and_say_what_is_missing(name, smoke):
    result = smoke[name]
    *lost, kept = result.data["runs"]
    failed = [{"error": "lost"}] * len(lost)
    for build in draw._module(name).FIGURES.values():
        title = build(replace(result, data={"runs": [kept], "failed": failed})).get_suptitle()
        assert f"failed runs left out: {len(lost)}" in title


def test_the_cache_has_the_names_that_the_release_gave(smoke, folder):
    released = json.loads((Path(__file__).parents[1] / "data/cache-v1/names.json").read_bytes())
    names = {path.relative_to(folder).as_posix() for path in folder.glob("*/[!.]*")}
    assert names >= set(released["smoke"])


def test_every_scheme_learns_and_top5_tops_top1(smoke):
    found = runs(smoke["table1"], labels="all")
    assert len(found) == 10
    assert all(CHANCE + 5 < run["top1"][0] <= run["top5"][0] for run in found)


def test_tables_go_to_csv_with_their_means(smoke, tmp_path):
    draw.draw([smoke["table1"]], tmp_path)
    lines = (tmp_path / "table1_few_labels-smoke.csv").read_text().splitlines()
    a, b = runs(smoke["table1"], encoder="SimCLR", scheme="PMP", labels="3 a class")
    (line,) = (line for line in lines if line.startswith("SimCLR,PMP,3 a class,test,top-1"))
    mean, deviation, draws = map(float, line.split(",")[-3:])
    pair = a["top1"] + b["top1"]
    assert_allclose([mean, deviation, draws], [np.mean(pair), np.std(pair, ddof=1), 2], atol=0.01)
    assert len(lines) == 1 + len(tables.cells(smoke["table1"])) == 1 + 2 * 5 * 3 * 2


def test_a_table_shows_gains_on_the_draws_that_a_scheme_shares_with_the_probe(smoke):
    scores = {"LP": [50, 60, 90], "PMP": [53, 63.2], "MLP": [49, 62, 89]}
    tags = {"encoder": "SimCLR", "labels": "3 a class"}
    found = [
        tags | {"scheme": scheme, "draw": draw, "top1": [value], "top5": [value]}
        for scheme, values in scores.items()
        for draw, value in enumerate(values)
    ]
    figure = tables.table("Title", ["top1"], replace(smoke["table1"], data={"runs": found}))
    weights = {text.get_text(): text.get_weight() for text in figure.axes[0].texts}
    assert {
        "66.7": "normal",
        "+3.1 ± 1.3": "bold",
        "+0.0 ± 4.3": "normal",
    }.items() <= weights.items()


def test_slow_schemes_get_fewer_draws_and_frozen_nets_no_fine_tuning():
    table = load_study("table1").SCALES["cpu"]
    (own, *_, vit), labels = table.nets, table.columns[0].labels
    assert [table.draws(own, labels, s) for s in ("LP", "PMP", "NFT")] == [100, 100, 10]
    assert [table.draws(vit, labels, s) for s in ("PMP", "NFT")] == [100, 0]


def test_figures_4_and_6_record_each_seeds_untrained_encoder(smoke, folder):
    setup, before = FIGURE_SETUPS["smoke"], smoke["fig4"].data["untrained"]
    assert [run["seed"] for run in before] == [0, 1]
    assert [run["tuned"] for run in smoke["fig6"].data["untrained"]] == [
        run["tuned"] for run in before
    ]
    trained = Cache(Workspace(folder / "none", folder)).run(setup.simclr.but(seed=1))
    assert before[1]["nesum"] == pytest.approx(trained.history[0]["encoder"]["nesum"], rel=1e-3)


@pytest.mark.parametrize("name", ["fig4", "table2"])
def test_a_result_of_the_first_release_is_still_drawn(name):
    result = Result.load(Path(__file__).parents[1] / f"data/results-v1/{name}-cpu.json")
    for build in draw._module(name).FIGURES.values():
        assert any(axes.has_data() for axes in build(result).axes)


def test_table_4_scores_the_models_that_table_1_chose(smoke):
    for run in smoke["table4"].data["runs"]:
        tags = {key: run[key] for key in ("encoder", "labels", "scheme", "draw")}
        assert [run["chosen"]] == [same["chosen"] for same in runs(smoke["table1"], **tags)]
        assert len(run["top1"]) == len(SHIFTS)


def test_figure_6_starts_from_the_probes_of_figure_4(smoke):
    (six,) = runs(smoke["fig6"], encoder="Barlow Twins", depth=1, seed=0)
    (four,) = runs(smoke["fig4"], depth=1, rho=0.01, seed=0)
    assert [six[probe][-1][0][0] for probe in ("fixed", "tuned")] == [four["fixed"], four["tuned"]]
    assert np.shape(six["fixed"][0]) == (2, 3)
    white = six["spectra"][0]
    assert len({v for r, v in zip(white["ranks"], white["values"], strict=True) if r >= 10}) == 1


def test_gram_matrices_are_cosines_with_the_alignment_given(smoke):
    for run in smoke["fig8"].data["runs"]:
        cosines = unpack(run["cosines"]).reshape(120, 120) / 100
        assert (cosines.diagonal() == 1).all()
        centring = np.eye(120) - 1 / 120
        grams = cosines, np.equal.outer(run["classes"], run["classes"])
        a, b = ((centring @ gram @ centring).ravel() for gram in grams)
        assert np.corrcoef(a, b)[0, 1] == pytest.approx(run["alignment"], abs=0.01)


def test_measured_spectra_lie_within_their_bounds(smoke):
    for run in runs(smoke["theory-practice"], part="bound"):
        assert np.all(np.less_equal(run["lower"], run["eigenvalues"]))
        assert np.all(np.less_equal(run["eigenvalues"], run["upper"]))
        assert run["vacuous_below"] == (run["loss"] * max(1, 1 / run["rho"]) >= 1)


def test_the_predicted_exponent_is_the_projectors_share_of_the_pixels(smoke):
    for run in runs(smoke["theory-practice"], part="exponent"):
        assert run["predicted"] == pytest.approx(run["input"] * run["depth"] / (2 + run["depth"]))


def test_the_pixels_exponent_is_of_the_images_at_the_size_that_the_encoder_sees(tmp_path):
    setup, images = FIGURE_SETUPS["smoke"], gratings(None, "test")
    cache, net = Cache(Workspace(tmp_path, tmp_path)), setup.barlow.but(size=16, epochs=1)
    found = load_study("theory-practice").exponent(cache, net, setup.test, 2)
    larger = [images.picture(i, 16).resize((16, 16), Image.BILINEAR) for i in range(len(images))]
    values = np.linalg.eigvalsh(np.cov(np.reshape(larger, (len(images), -1)).T))
    assert found["input"] == pytest.approx(fit_power_law(values.clip(0), 1, 24).beta, rel=0.01)


@pytest.mark.parametrize("shift", SHIFTS)
def test_a_shift_changes_each_image_but_leaves_it_like_itself(shift):
    images = gratings(None, "test")
    moved = shifted(images, shift)
    assert (moved.items != images.items).any(axis=(1, 2, 3)).all()
    assert np.corrcoef(moved.items.ravel(), images.items.ravel())[0, 1] > 0.4


def test_paper_scale_pretrains_as_appendices_c1_to_c3():
    def recipe(net):
        c = net.config
        assert (c.encoder, c.optimizer, c.momentum, c.warmup) == ("resnet18", "sgd", 0.9, 0)
        return c.epochs, c.batch_size, c.lr, c.weight_decay

    barlow, simclr = paper("fig3").nets
    assert recipe(barlow) == recipe(paper("fig7").net) == (100, 256, 0.25, 0.0004)
    assert recipe(simclr) == (100, 512, 0.32, 0.0004)
    assert (barlow.config.projector_width, barlow.config.rho) == (1024, 0.01)
    assert (simclr.config.projector_width, simclr.config.temperature) == (256, 0.5)
    assert recipe(paper("fig6").nets[-1]) == (160, 128, 0.05, 0.0003)
    for name, data in ("fig4", "cifar10"), ("fig7", "stl10"):
        grid = paper(name)
        assert (grid.net.images.name, grid.depths, len(grid.seeds)) == (data, (1, 2, 3, 4, 5), 3)
        assert grid.rhos == (0.001, 0.003, 0.01, 0.03, 0.05)
    protocol = paper("fig6").protocol
    assert (protocol.probe.epochs, protocol.probe.batch_size, protocol.probe.lr) == (50, 128, 0.1)
    assert (protocol.weight_decay, protocol.splits[0]) == (0.001, (5, 20))
    assert {barlow, simclr} <= set(paper("fig6").nets)


def test_paper_scale_evaluates_as_appendices_c4_to_c6():
    table = paper("table1")
    assert {net.name for net in (*table.nets, *paper("table3").nets)} == set(
        paper_checkpoints.PAPER_CHECKPOINTS
    )
    labels = [column.labels for column in table.columns]
    assert [(each.images.split, each.per_class, each.draws, each.ratio) for each in labels] == [
        ("1percent", 3, 3, 2),
        ("1percent", None, 1, 4),
        ("10percent", None, 1, 4),
    ]
    grid = table.grid
    assert (grid.probe.epochs, grid.probe.lr, grid.hidden) == (100, 0.1, 4096)
    assert grid.finetune_epochs == (20, 40)
    assert [column.labels.pool.copies for column in paper("table2").columns] == [0, 0, 10]
    assert paper("fig9").weight_decay == 0.0001


def test_paper_scale_reads_an_imagenet_folder_and_a_checkpoint(tmp_path, monkeypatch):
    """Its own label sets and test sets, on six classes and under the smoke scale's grid."""
    images = gratings(None, "test").take(slice(30))
    files = [f"n0{label}_{row}.png" for row, label in enumerate(images.labels)]
    for split in ("train", "val"):
        write_folder(tmp_path / "imagenet" / split, images.items, [f"{f[:3]}/{f}" for f in files])
    for split in published.PUBLISHED["imagenetv2"].splits:
        folder = tmp_path / f"imagenetv2-{split}-format-val"
        write_folder(folder, images.items, [f"{f[2]}/{f}" for f in files])
    listing = "\n".join(files[:24]).encode()
    (tmp_path / "imagenet/1percent.txt").write_bytes(listing)
    monkeypatch.setitem(published.SUBSET_SHA256, "1percent", hashlib.sha256(listing).hexdigest())
    torch.manual_seed(0)
    torch.save(resnet("resnet18", 3, 224).state_dict(), tmp_path / "resnet.pth")

    def top1(name, column):
        table = replace(
            paper(name),
            nets=(Downloaded("ResNet", str(tmp_path / "resnet.pth"), size=16),),
            columns=(paper(name).columns[column],),
            grid=replace(TABLE_SETUPS["smoke"].grid, finetune_epochs=(1,)),
        )
        found = load_study(name).run(table, Workspace(tmp_path, tmp_path / "runs"))
        assert not found["failed"]
        return {run["scheme"]: run["top1"] for run in found["runs"]}

    usual, second = top1("table1", 1), top1("table4", 0)
    assert usual["LP"][0] > 60  # The validation images are the training images.
    assert all(second[scheme] == 3 * usual[scheme] for scheme in second)
