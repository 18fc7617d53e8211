"""The penalty reaches its exponent, alone and as a setting of pretrain."""

from dataclasses import replace

import pytest
import torch
from torch import nn

from eigendecay import Spectrum
from eigendecay.experiments import Objective, PowerLawLoss, features, pretrain
from eigendecay.experiments.data.sources import Data
from eigendecay.experiments.objectives import methods
from eigendecay.experiments.training.steering import Steering
from pictures import digits, tiny_config, tiny_data

pytestmark = pytest.mark.filterwarnings("ignore::eigendecay.experiments.monitor.CollapseWarning")


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def exponent(X):
    return Spectrum.from_features(X, keep_outliers=True).beta


def gradient(loss, batch):
    batch = batch.clone().requires_grad_()
    return torch.autograd.grad(loss(batch), batch)[0]


@pytest.mark.parametrize(
    ("beta", "width", "rows", "dtype"),
    [(0.5, 96, 24, torch.float32), (2, 64, 128, torch.bfloat16), (1, 16, 32, torch.float32)],
)
def test_a_layer_reaches_the_exponent_on_fresh_rows(beta, width, rows, dtype):
    layer, penalty = nn.Linear(width, width), PowerLawLoss(beta)
    optimizer = torch.optim.Adam(layer.parameters(), 0.005)
    for _ in range(200):
        with torch.autocast("cpu", enabled=dtype == torch.bfloat16):
            loss = penalty(layer(torch.randn(rows, width)))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    assert exponent(layer(torch.randn(5000, width)).detach()) == pytest.approx(beta, abs=0.15)


def test_narrow_batches_are_judged_by_their_population():
    rotation = torch.linalg.qr(torch.randn(128, 128))[0]
    batches = torch.randn(40, 32, 128) * torch.arange(1, 129) ** -0.5 @ rotation
    losses = {
        beta: torch.stack(list(map(PowerLawLoss(beta), batches)))[20:].mean()
        for beta in (0.8, 1, 1.2)
    }
    assert min(losses, key=losses.get) == 1


AWKWARD = {
    "tied": lambda x: torch.cat([torch.eye(60), -torch.eye(60)]),
    "constant": lambda x: torch.full_like(x, 0.1),
    "dead": lambda x: x * (torch.arange(60) % 3 == 0),
    "rank one": lambda x: x[:, :1] * x[0],
    "two rows": lambda x: x[:2],
    "float16": lambda x: (300 * x).half(),
}


@pytest.mark.parametrize("kind", AWKWARD)
def test_awkward_batches_have_finite_gradients(kind):
    penalty = PowerLawLoss(1)
    for batch in torch.randn(4, 20, 60):
        assert gradient(penalty, AWKWARD[kind](batch)).isfinite().all()
    assert gradient(penalty, torch.randn(20, 60)).abs().sum() > 0


def test_units_and_means_do_not_matter():
    X = torch.randn(64, 50, dtype=torch.float64)
    moved = 1e-6 * X * torch.logspace(-1, 1, 50) + 100
    torch.testing.assert_close(PowerLawLoss(1)(moved), PowerLawLoss(1)(X), rtol=1e-3, atol=0)


@pytest.mark.parametrize("when", [0, 1])
def test_one_overflow_spoils_no_later_batch(when):
    batches, penalty = torch.randn(3, 20, 60), PowerLawLoss(1)
    batches[when, 3, 4] = torch.inf
    assert [bool(penalty(batch).isfinite()) for batch in batches][when + 1 :] == [True] * (2 - when)


def test_it_reads_no_value_and_follows_its_input_to_any_device():
    penalty = PowerLawLoss(1)
    for batch in torch.empty(2, 20, 60, device="meta"):
        assert gradient(penalty, batch).is_meta


def test_its_state_is_saved_and_is_frozen_in_evaluation():
    (first, second), penalty, restored = torch.randn(2, 20, 60), PowerLawLoss(1), PowerLawLoss(1)
    penalty(first)
    restored.load_state_dict(penalty.state_dict())
    assert restored.eval()(second) == penalty.eval()(second)
    penalty(first)
    torch.testing.assert_close(penalty.state_dict(), restored.state_dict(), rtol=0, atol=0)


def test_it_trains_after_a_first_call_in_inference_mode():
    penalty = PowerLawLoss(1)
    with torch.inference_mode():
        penalty(torch.randn(20, 60))
    assert gradient(penalty, torch.randn(20, 60)).any()


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="beta"):
        PowerLawLoss(-1)
    with pytest.raises(ValueError, match="at least 2 rows"):
        PowerLawLoss(1)(torch.ones(1, 5))
    with pytest.raises(ValueError, match=r"\(rows, dim\), got \(4, 5, 2\)"):
        PowerLawLoss(1)(torch.ones(4, 5, 2))


@pytest.mark.parametrize("beta", [1, 2])
def test_pretrain_reaches_the_exponent_on_whole_images(beta, tmp_path):
    settings = {"encoder": "mlp", "widths": (64, 96), "batch_size": 64, "probe_images": 10}
    config = tiny_config(beta=beta, epochs=24, lr=0.01, monitor_every=24, **settings)
    train, held_out = (digits().train.take(slice(start, None, 2)) for start in (0, 1))
    encoder = pretrain(Data(train), config, tmp_path).encoder()
    assert exponent(features(held_out, encoder)) == pytest.approx(beta, abs=0.15)


@pytest.mark.parametrize("method", methods())
def test_the_penalty_joins_every_objective(method, tmp_path):
    config = tiny_config(method=method, beta=1, epochs=1, probe_images=10)
    light, heavy = (
        pretrain(tiny_data(16), replace(config, beta_weight=weight), tmp_path / str(weight))
        for weight in (1, 2)
    )
    assert heavy.history[1]["loss"] > light.history[1]["loss"]


def test_a_correction_moves_the_aim_and_past_white_raises_the_weight():
    steering = Steering(0.5, 1)
    steering.correct(0.5, 1 / 3)
    assert (steering.penalty.offset, steering.boost) == (-0.25, 1)
    steering.correct(1.25, 0.9)
    assert (steering.penalty.offset, steering.boost) == (-0.5, 10)


def test_an_objective_that_bypasses_the_encoder_is_refused(tmp_path):
    class Bypass(Objective):
        def forward(self, views, labels):
            return self.encoder.network(views[0]).mean()

    with pytest.raises(ValueError, match=r"self\.encoder"):
        pretrain(tiny_data(), tiny_config(beta=1), tmp_path, objective=Bypass)
