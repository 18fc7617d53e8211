import itertools
import math

import pytest
import torch
from torch import nn
from torch.nn.functional import cosine_similarity, normalize

from eigendecay.experiments.encoders.networks import build_encoder
from eigendecay.experiments.objectives import find_objective, methods
from eigendecay.experiments.objectives.barlow import barlow_loss
from eigendecay.experiments.objectives.moco import in_sub_batches, moco_loss
from eigendecay.experiments.objectives.simclr import info_nce
from eigendecay.experiments.objectives.supcon import supcon_loss
from eigendecay.experiments.objectives.triplet import triplet_loss
from eigendecay.experiments.objectives.vicreg import vicreg_loss
from pictures import tiny_config


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def objective(method, **changes):
    config = tiny_config(method=method, **changes)
    return find_objective(method)(build_encoder(config, 8, [0.5] * 3, [0.2] * 3), config, 3)


def cos(a, b):
    return cosine_similarity(a, b, dim=0).item()


def test_there_are_nine_methods_and_a_wrong_name_lists_them():
    assert len(methods()) == 9
    with pytest.raises(ValueError, match="unknown method 'dino': choose from barlow, byol"):
        find_objective("dino")


@pytest.mark.parametrize(("n", "d"), [(40, 6), (10, 50)])
def test_barlow_twins_is_equation_2(n, d):
    a = torch.randn(n, d, dtype=torch.float64)
    b = a + torch.randn(n, d)
    C = torch.corrcoef(torch.cat([a, b], 1).T)[:d, d:]
    expected = sum(
        (1 - C[i, j]) ** 2 if i == j else 0.3 * C[i, j] ** 2 for i in range(d) for j in range(d)
    )
    assert barlow_loss(a, b, 0.3) == pytest.approx(expected.item(), rel=1e-3)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_barlow_twins_in_half_precision_with_equal_columns(dtype):
    z = torch.randn(256, 1).expand(-1, 1024).to(dtype)
    with torch.autocast("cpu", torch.bfloat16):
        loss = barlow_loss(z, z, 0.01)
    assert loss.dtype == torch.float32
    assert loss == pytest.approx(barlow_loss(z.double(), z.double(), 0.01).item(), rel=1e-4)


def test_barlow_twins_is_divided_by_the_width_unless_told_not_to():
    views, losses = torch.rand(2, 8, 3, 8, 8), []
    for scaled in (True, False):
        torch.manual_seed(0)
        losses.append(objective("barlow", scaled_loss=scaled)(views, None).item())
    assert losses[1] == pytest.approx(16 * losses[0])


def test_barlow_twins_normalises_each_view_alone():
    x = torch.randn(64, 8)
    assert barlow_loss(x, 2 * x + 4, 0.1) == pytest.approx(barlow_loss(x, x, 0.1).item(), rel=1e-4)
    white = 8 * torch.linalg.qr(x - x.mean(0)).Q
    assert barlow_loss(white, white, 0.1) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("temperature", [0.5, 0.01])
def test_info_nce_equals_a_plain_loop(temperature):
    z = torch.randn(8, 5)
    expected = 0
    for i in range(8):
        weights = {j: math.exp(cos(z[i], z[j]) / temperature) for j in range(8) if j != i}
        expected -= math.log(weights[(i + 4) % 8] / sum(weights.values())) / 8
    assert info_nce(z[:4], z[4:], temperature) == pytest.approx(expected, rel=1e-5)
    assert supcon_loss(z, torch.arange(8) % 4, temperature) == pytest.approx(expected, rel=1e-5)
    assert info_nce(z[:4].half(), z[:4].half(), temperature).isfinite()


def test_vicreg_equals_a_plain_loop():
    a, b = torch.randn(2, 9, 4, dtype=torch.float64) * torch.tensor([0.2, 0.5, 1, 3])
    expected = 2 * ((a - b) ** 2).sum() / 36
    for z in (a, b):
        C = torch.cov(z.T)
        expected += 3 * sum(max(0, 1 - math.sqrt(C[i, i] + 1e-4)) for i in range(4)) / 8
        expected += 5 * sum(C[i, j] ** 2 for i, j in itertools.permutations(range(4), 2)) / 4
    assert vicreg_loss(a, b, 2, 3, 5) == pytest.approx(expected.item())


def test_each_method_has_its_own_default_rates():
    rates = [
        objective(m, optimizer=o).peak_lr for m in ("simclr", "byol") for o in ("adamw", "sgd")
    ]
    assert rates == [0.002, 0.1, 0.0005, 0.1]
    byol = objective("byol", lr=0.3)
    assert (byol.peak_lr, byol.lr_factor("predictor.0.weight"), byol.lr_factor("encoder.x")) == (
        0.3,
        30,
        1,
    )


def test_supcon_and_triplet_equal_plain_loops():
    z, y = torch.randn(7, 4), [0, 1, 1, 3, 0, 1, 2]
    pairs = [(a, p) for a, p in itertools.permutations(range(7), 2) if y[a] == y[p]]
    supcon = 0
    for a, p in pairs:
        total = sum(math.exp(cos(z[a], z[k]) / 0.3) for k in range(7) if k != a)
        supcon += (math.log(total) - cos(z[a], z[p]) / 0.3) / (y.count(y[a]) - 1) / 5
    assert supcon_loss(z, torch.tensor(y), 0.3) == pytest.approx(supcon, rel=1e-5)
    hinges = [
        max(0, 0.2 + cos(z[a], z[n]) - cos(z[a], z[p]))
        for a, p in pairs
        for n in range(7)
        if y[n] != y[a]
    ]
    triplet = triplet_loss(z, torch.tensor(y), 0.2, 1e-4)
    assert triplet == pytest.approx(sum(hinges) / len(hinges), rel=1e-4)


@pytest.mark.parametrize("labels", [(0, 1, 1, 3), (0, 1, 2, 3), (1, 1, 1, 1)])
def test_an_anchor_without_a_positive_or_negative_is_harmless(labels):
    z, y = torch.randn(4, 3, requires_grad=True), torch.tensor(labels)
    for loss in (supcon_loss(z, y, 0.01), triplet_loss(z, y, 0.2, 0.01)):
        assert loss.isfinite()
        assert torch.autograd.grad(loss, z)[0].isfinite().all()


def test_moco_equals_a_plain_loop():
    q, k, queue = torch.randn(3, 4), torch.randn(3, 4), normalize(torch.randn(5, 4))
    expected = 0
    for query, key in zip(q, k, strict=True):
        weights = [math.exp(cos(query, other) / 0.2) for other in (key, *queue)]
        expected -= math.log(weights[0] / sum(weights)) / 3
    assert moco_loss(q, k, queue, 0.2) == pytest.approx(expected, rel=1e-5)


def test_mocos_queue_wraps():
    moco = objective("moco", queue=10, projector_width=1)
    for keys in torch.arange(11.0)[:, None].split([4, 4, 3]):
        before = moco.queue.clone()
        assert torch.equal(moco.push(keys), before)
    assert moco.queue.flatten().tolist() == [8, 9, 10, 4, 5, 6, 7, 0, 1, 2]


@pytest.mark.parametrize("n", [4, 9, 16, 64])
def test_mocos_keys_and_queries_take_statistics_from_different_rows(n):
    def companions(branch, view):
        """For each row, the rows that it meets in the first layer of ``branch``."""
        moco, parts = objective("moco"), []
        first = moco.encoder if branch == "query" else moco.teacher[0]
        first.register_forward_pre_hook(lambda _, x: parts.append(set(x[0][:, 0, 0, 0].tolist())))
        moco(view.expand(2, n, 3, 8, 8), None)
        return [next(part for part in parts if row in part) for row in range(n)]

    rows = torch.arange(float(n)).view(n, 1, 1, 1)
    assert all(map(set.__ne__, companions("query", rows), companions("key", rows)))
    assert torch.equal(in_sub_batches(nn.Flatten(), rows, skew=1), rows.flatten(1))


@pytest.mark.parametrize("method", ["byol", "moco"])
def test_the_teacher_is_a_moving_average_without_gradients(method):
    model = objective(method, teacher_momentum=0.75)
    student, teacher = model.projector[0].weight, model.teacher[1][0].weight
    with torch.no_grad():
        student += 1
    model(torch.rand(2, 8, 3, 8, 8), None).backward()
    torch.testing.assert_close(teacher, student.detach() - 0.75)
    assert teacher.grad is None
    assert student.grad.any()


@pytest.mark.parametrize("stop", [True, False])
def test_simsiam_stops_the_targets_gradient(stop):
    model = objective("simsiam", stop_gradient=stop)
    model.predictor.register_forward_pre_hook(lambda _, x: x[0].detach())
    model(torch.rand(2, 8, 3, 8, 8), None).backward()
    assert (model.projector[0].weight.grad is None) == stop


@pytest.mark.parametrize("depth", [1, 2, 5])
def test_the_projector_has_the_asked_depth(depth):
    kinds = [type(layer) for layer in objective("barlow", projector_depth=depth).projector]
    assert kinds == [nn.Linear, nn.BatchNorm1d, nn.ReLU] * (depth - 1) + [nn.Linear]


@pytest.mark.parametrize(
    ("name", "channels", "size", "weights"),
    [
        ("resnet18", 3, 32, 11_168_832),
        ("resnet50", 3, 224, 23_508_032),
        ("resnet18", 1, 96, 11_170_240),
        ("mlp", 1, 28, 784 * 256 + 256 * 256 + 4 * 256),
    ],
)
def test_encoders_have_their_known_sizes(name, channels, size, weights):
    config = tiny_config(encoder=name, widths=None)
    with torch.device("meta"):
        encoder = build_encoder(config, size, [0.5] * channels, [0.2] * channels)
        assert encoder.feature_count() == {"resnet18": 512, "resnet50": 2048, "mlp": 256}[name]
    assert sum(weight.numel() for weight in encoder.parameters()) == weights
