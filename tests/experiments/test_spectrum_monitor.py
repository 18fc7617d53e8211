"""The monitor in a plain loop and under Lightning. test_distributed.py has several processes."""

import csv
import weakref

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from eigendecay import Spectrum
from eigendecay.experiments import PowerLawLoss, SpectrumMonitor

X = torch.randn(600, 12, generator=torch.Generator().manual_seed(0)).cumsum(1)


def watched(rows, **options):
    monitor = SpectrumMonitor(**options)
    for batch in rows.split(47):
        monitor.update(batch)
    return monitor


@pytest.mark.parametrize("rows", [X, X + 1e5, X.bfloat16(), X.half(), X.double()])
@pytest.mark.parametrize("standardize", [True, False])
def test_it_gives_the_spectrum_of_all_rows_under_autocast(rows, standardize):
    with torch.autocast("cpu"):
        found = watched(rows, standardize=standardize).spectrum()
    expected = Spectrum.from_features(rows.double().numpy(), standardize)
    assert_allclose(found.eigenvalues, expected.eigenvalues, rtol=1e-4)


def test_the_dict_is_flat_and_says_when_features_have_collapsed():
    found, spectrum = watched(X[:, ::4] - X[:, 1::4]).compute("a/"), Spectrum.from_features(X)
    assert {type(value) for value in found.values()} == {float}
    assert (found["a/rank"], found["a/collapsed"]) == (3, 0)
    assert watched(X).compute()["beta"] == pytest.approx(spectrum.beta, rel=1e-4)
    assert watched(X + 100).compute()["collapsed"] == 1
    line = X[:, :1] + 0.01 * X
    assert [watched(line, supervised=s).compute()["collapsed"] for s in (False, True)] == [1, 0]


def test_a_long_stream_is_sampled_evenly_in_bounded_memory():
    order = torch.arange(30_000.0)
    monitor = watched(torch.stack([order / 30_000, order % 2], 1), max_rows=1000)
    assert sum(map(len, monitor._batches)) <= 1500
    assert monitor.spectrum().moments.count == 1000
    assert_allclose(monitor.spectrum().mean, 0.5, atol=0.04)


def test_it_keeps_no_graph_and_no_view_of_the_batch():
    monitor, weight = SpectrumMonitor(), torch.ones(12, requires_grad=True)
    batch, alive = X * weight, weakref.ref(weight)
    monitor.update(batch)
    batch.detach().zero_()
    del batch, weight
    assert alive() is None
    assert monitor.spectrum().rank == 12


def test_updates_read_no_value():
    assert all(batch.is_meta for batch in watched(X.to("meta"), max_rows=50)._batches)


def test_bad_input_is_named():
    monitor = watched(X)
    with pytest.raises(ValueError, match="5 features, the earlier ones 12"):
        monitor.update(X[:, :5])
    with pytest.raises(ValueError, match="must be a tensor"):
        monitor.update(X.numpy())
    monitor.update(X / 0)
    with pytest.raises(ValueError, match="diverged"):
        monitor.compute()
    monitor.reset()
    with pytest.raises(ValueError, match="no rows"):
        monitor.compute()


@pytest.mark.filterwarnings("ignore")
def test_lightning_logs_it_and_resumes_the_penalty(tmp_path):
    lightning = pytest.importorskip("lightning")

    class Model(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.layer = torch.nn.Linear(12, 12)
            self.penalty, self.monitor = PowerLawLoss(1), SpectrumMonitor()

        def training_step(self, batch):
            return self.penalty(self.layer(batch))

        def validation_step(self, batch):
            self.monitor.update(self.layer(batch))

        def on_validation_epoch_end(self):
            self.log_dict(self.monitor.compute("val/"))
            self.monitor.reset()

        def configure_optimizers(self):
            return torch.optim.Adam(self.parameters(), 0.02)

    def fit(epochs, checkpoint=None):
        logger = lightning.pytorch.loggers.CSVLogger(tmp_path, "", epochs)
        options = {"accelerator": "cpu", "precision": "bf16-mixed", "enable_progress_bar": False}
        trainer = lightning.Trainer(max_epochs=epochs, logger=logger, **options)
        loader = torch.utils.data.DataLoader(X, 64)
        trainer.fit(Model(), loader, loader, ckpt_path=checkpoint)
        return trainer

    torch.manual_seed(0)
    trainer = fit(4, fit(2).checkpoint_callback.best_model_path)
    with (tmp_path / "version_4" / "metrics.csv").open() as file:
        logged = [float(row["val/beta"]) for row in csv.DictReader(file)]
    expected = Spectrum.from_features(trainer.model.layer(X).detach()).beta
    assert len(logged) == 2
    assert np.isclose(logged[-1], expected, atol=0.02)
    assert abs(expected - 1) < abs(Spectrum.from_features(X).beta - 1)
