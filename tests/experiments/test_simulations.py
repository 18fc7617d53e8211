"""Each simulation, run afresh at smoke scale and as recorded, must show what it is said to show."""

from dataclasses import replace

import numpy as np
import pytest

from eigendecay.experiments.result import RECORDED, Result
from eigendecay.experiments.studies import kernel_pixels
from eigendecay.experiments.study import Workspace, run_study
from eigendecay.paper_figs.draw import draw


@pytest.fixture(params=["smoke", "cpu"])
def data_of(request, tmp_path):
    def data(study):
        if request.param == "cpu":
            return Result.load(RECORDED / f"{study}-cpu.json").data
        run_study(study, "smoke", Workspace(tmp_path, tmp_path)).save(tmp_path / "result.json")
        result = Result.load(tmp_path / "result.json")
        assert all(path.stat().st_size for path in draw([result], tmp_path))
        return result.data

    return data


def test_only_a_loss_that_fixes_the_scale_balances_and_aligns(data_of):
    data = data_of("linear-flow")
    white, barlow = data["losses"]["whitening"], data["losses"]["barlow"]
    for found in (white, barlow):
        np.testing.assert_allclose(found["imbalance"], data["predicted_imbalance"], rtol=1e-3)
    assert max(white["relative_imbalance"][-1] + white["misalignment"][-1]) < 1e-3
    np.testing.assert_allclose(white["spectra"], white["predicted_spectra"], rtol=1e-3)
    assert np.ptp(barlow["relative_imbalance"], axis=0).max() < 1e-5
    assert min(barlow["misalignment"][-1]) > 0.01
    assert not np.allclose(barlow["spectra"], barlow["predicted_spectra"], rtol=0.2, atol=0)


def test_the_encoders_exponent_follows_the_projectors_depth(data_of):
    data = data_of("linear-depth")
    for predicted, observed in zip(data["predicted"], data["losses"]["whitening"], strict=True):
        np.testing.assert_allclose(observed, predicted, atol=0.01)


def test_slopes_follow_the_theory_in_every_regime(data_of):
    regimes = data_of("ridge-rates")["regimes"]
    for regime in regimes:
        assert regime["observed_exponent"] == pytest.approx(regime["predicted_exponent"], abs=0.25)


def test_the_recorded_slopes_are_near_the_corrected_exponents():
    for regime in Result.load(RECORDED / "ridge-rates-cpu.json").data["regimes"]:
        assert regime["observed_exponent"] == pytest.approx(regime["exponent"], abs=0.2)


def test_the_curves_cross_once_where_predicted(data_of):
    data = data_of("fig5")
    assert len(data["predicted_crossings"]) == 1
    assert data["observed_crossings"] == pytest.approx(data["predicted_crossings"], rel=0.2)


def test_empty_modes_have_the_corrected_error(data_of):
    data = data_of("ridge-modes")
    assert sum(data["printed"]) == pytest.approx(sum(data["corrected"]))
    assert not any(data["printed"][1::2])
    assert sum(data["observed"][1::2]) == pytest.approx(sum(data["corrected"][1::2]), rel=0.1)


def test_the_ratio_dips_only_in_the_case_that_meets_the_condition(data_of):
    data = data_of("ridge-dip")
    dipping, other = data["cases"]
    lowest = [
        np.min(np.divide(case["observed"], data["white"]["observed"])) / case["limit"]
        for case in (dipping, other)
    ]
    assert dipping["correction"] < 0 < other["correction"]
    assert lowest[0] < 0.7 < 1 < lowest[1]


def test_each_degree_is_learnt_in_its_turn_as_predicted(data_of):
    data = data_of("kernel-sphere")
    for curve in (data["total"], *data["degrees"]):
        np.testing.assert_allclose(curve["observed"], curve["predicted"], rtol=0.3)
    first, second, third = (part["observed"][-1] for part in data["degrees"])
    assert 3 * first < second < third / 3
    for part in data["far"]["degrees"]:
        around = np.multiply(part["harmonics"], [0.1, 30])
        before, after = np.interp(around, part["sizes"], part["predicted"])
        assert before > 0.9 and after < 0.1


def test_wider_networks_approach_their_kernels_curve(data_of):
    data = data_of("kernel-networks")
    networks = data["networks"]
    for curve in (data["kernel"], networks[-1]):
        np.testing.assert_allclose(curve["observed"], curve["predicted"], rtol=0.3)
    gaps = np.array([each["gap"] for each in networks])
    assert (gaps[1:] < gaps[:-1] / 2).all()
    assert np.max([each["training_error"] for each in networks]) < 1e-3


def test_pixel_curves_are_predicted_from_other_images(data_of):
    for curves in data_of("kernel-pixels").values():
        assert len(curves) == 7
        for curve in curves:
            # The smoke scale's 120 rows say least about the linear kernel's peak.
            allowed = 0.4 if curve["kernel"] == "linear" and len(curve["sizes"]) < 9 else 0.12
            np.testing.assert_allclose(curve["predicted"], curve["observed"], rtol=allowed)


def test_recorded_label_noise_raises_the_linear_kernels_peak():
    for curves in Result.load(RECORDED / "kernel-pixels-cpu.json").data.values():
        for key in ("predicted", "observed"):
            errors = np.array([curve[key] for curve in curves if curve["kernel"] == "linear"])
            peaks = errors.max(axis=1)
            assert (np.diff(peaks) > 0).all()
            assert (peaks > 1.1 * errors[:, [0, -1]].max(axis=1)).all()


def test_the_pixel_study_shares_no_image_between_its_parts(tmp_path):
    config, rng = kernel_pixels.SCALES["smoke"], np.random.default_rng(0)
    X, labels = kernel_pixels._load("gratings", config, Workspace(tmp_path, tmp_path), rng)
    assert len(np.unique(np.vstack(X), axis=0)) == 360
    assert np.square(X.pool).sum(axis=1).mean() == pytest.approx(1)
    kept = kernel_pixels._targets(labels, 0.6, rng).pool.argmax(axis=1) == labels.pool
    assert kept.mean() == pytest.approx(0.5, abs=0.12)
    with pytest.raises(
        ValueError, match="needs 620 labelled images in the train split of gratings"
    ):
        kernel_pixels.run(replace(config, pool=500), Workspace(tmp_path, tmp_path))
