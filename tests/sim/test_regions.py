import tracemalloc
from itertools import combinations, islice, pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist

from eigendecay.sim.regions import Network, Partition, partition, read_network, stream, tree
from eigendecay.sim.regions.raster import ink
from eigendecay.theory.plane import plane_through
from rational_regions import area, exact_regions

CASES = Path(__file__).parents[1] / "data" / "region_cases.npz"


def random_network(*widths, seed=0, inputs=2):
    rng, weights, biases = np.random.default_rng(seed), [], []
    for fan_in, out in pairwise((inputs, *widths)):
        weights.append(rng.normal(0, np.sqrt(2 / fan_in), (out, fan_in)).astype(np.float32))
        biases.append((rng.uniform(-1, 1, out) / np.sqrt(fan_in)).astype(np.float32))
    return [W.astype(float) for W in weights], [b.astype(float) for b in biases]


def preactivations(weights, biases, points, slope=0.0):
    layers = []
    for W, b in zip(weights, biases, strict=True):
        layers.append(points @ W.T + b)
        points = np.where(layers[-1] > 0, layers[-1], slope * layers[-1])
    return np.hstack(layers)


def assert_exact(weights, biases, half_width=1.0, slope=0.0, sides=True):
    exact = exact_regions(weights, biases, half_width, slope)
    found = partition(weights, biases, half_width, slope=slope, patterns=True)
    patterns = list(map(tuple, found.patterns.tolist()))
    assert sorted(patterns) == sorted(exact)
    assert_allclose(found.areas, [float(area(exact[p])) for p in patterns], rtol=1e-6, atol=1e-14)
    if sides:
        assert found.sides.tolist() == [len(exact[p]) for p in patterns]


@pytest.mark.parametrize("case", ["case0", "case1"])
def test_cases_on_which_other_programs_agree(case):
    with np.load(CASES) as file:
        known = {k.removeprefix(f"{case}_"): file[k] for k in file if k.startswith(case)}
    weights, biases = ([known[f"{x}{k}"] for k in range(known["n_layers"])] for x in "Wb")
    found = partition(weights, biases, known["half_width"], polygons=True)
    assert len(found) == known["n_regions"]
    assert_allclose(np.sort(found.areas), known["sorted_areas"], rtol=1e-9, atol=1e-15)
    assert_array_equal(np.bincount(found.sides), known["side_histogram"])
    for depth, count in enumerate(known["regions_per_layer"], 1):
        assert len(partition(weights[:depth], biases[:depth], known["half_width"])) == count
    corners = [list(map(tuple, polygon.round(9))) for polygon in found.polygons]
    assert len({point for polygon in corners for point in polygon}) == known["n_vertices"]
    edges = {frozenset((p[k - 1], p[k])) for p in corners for k in range(len(p))}
    assert len(edges) == known["n_edges"]


@pytest.mark.parametrize(("widths", "count"), [((64, 64), 4636), ((128, 128, 128), 47038)])
def test_counts_that_other_programs_found(widths, count):
    assert len(partition(*random_network(*widths))) == count


@st.composite
def lattice_networks(draw):
    """Few distinct weights, so lines often coincide, cancel, and meet in threes or at corners."""
    values = st.sampled_from([0.0, 1.0, -1.0, 2.0, -2.0, 0.5, -0.5, 3.0])
    widths = draw(st.lists(st.integers(1, 6), min_size=1, max_size=4))
    shapes = [(out, fan_in) for fan_in, out in pairwise([2, *widths])]
    weights = [draw(arrays(float, shape, elements=values, fill=st.nothing())) for shape in shapes]
    return weights, [draw(arrays(float, width, elements=values)) for width in widths]


@settings(max_examples=200)
@given(lattice_networks(), st.sampled_from([1.0, 0.5, 3.0]), st.sampled_from([0.0, 0.25, -1.0]))
def test_degenerate_networks_match_rational_arithmetic(network, half_width, slope):
    assert_exact(*network, half_width, slope)


def zero_biases(W, b, rng):
    for bias in b:
        bias[:] = 0


def duplicate(W, b, rng):
    for weight, bias in zip(W, b, strict=True):
        weight[1], bias[1] = weight[0], bias[0]


def negate(W, b, rng):
    for weight, bias in zip(W, b, strict=True):
        weight[3], bias[3] = -weight[2], -bias[2]


def cancel(W, b, rng):
    for k in range(len(W) - 1):
        W[k][1], b[k][1] = W[k][0], b[k][0]
        W[k + 1][4], b[k + 1][4] = 0, 0
        W[k + 1][4, :2] = 0.1, -0.1


def identity(W, b, rng):
    W[1][:], b[1][:] = np.eye(len(W[1])), 0


def corners_and_border(W, b, rng):
    W[0][:4], b[0][:4] = [(0.3, 0.3), (0.7, 0), (0, -0.1), (0.25, 0.5)], (0, 0.7, 0.1, -0.25)


def dead(W, b, rng):
    W[0][0], b[0][0], b[1][2] = 0, 0, -1e3


def rescale(W, b, rng):
    for k in range(len(W)):
        scales = 2.0 ** rng.integers(-40, 20, len(b[k]))
        W[k] *= scales[:, None]
        b[k] *= scales
        if k + 1 < len(W):
            W[k + 1] /= scales


TRAPS = [zero_biases, duplicate, negate, cancel, identity, corners_and_border, dead, rescale]


@pytest.mark.parametrize("trap", TRAPS)
@pytest.mark.parametrize("slope", [0.0, 0.125])
def test_each_trap(trap, slope):
    weights, biases = random_network(6, 6, 6)
    trap(weights, biases, np.random.default_rng(0))
    assert_exact(weights, biases, slope=slope)


@given(st.integers(0, 2**32), st.sets(st.sampled_from(range(len(TRAPS)))))
def test_random_networks_with_any_mix_of_traps(seed, traps):
    weights, biases = random_network(5, 5, 5, seed=seed)
    for k in sorted(traps):
        TRAPS[k](weights, biases, np.random.default_rng(seed))
    assert_exact(weights, biases)


def test_lines_a_billionth_apart_stay_apart():
    weights, biases = random_network(6, 4)
    weights[0][1], biases[0][1] = weights[0][0], biases[0][0] + 1e-9
    weights[0][3], biases[0][3] = weights[0][2], biases[0][2] + 1e-9
    assert_exact(weights, biases)
    cross = partition([[(1, 0), (1, 0), (0, 1), (0, 1)]], [[0.3, 0.3 + 1e-9, 0.2, 0.2 + 1e-9]])
    assert len(cross) == 9
    assert cross.areas.min() == pytest.approx(1e-18, rel=1e-5, abs=0)


def test_lines_within_the_tolerance_merge():
    assert len(partition([[(1, 0), (1, 0)]], [[0.3, 0.3 + 1e-14]])) == 2


def test_a_huge_neuron_does_not_blur_tiny_ones_where_it_is_off():
    weights = [np.array([(1e6, 0), (0, 1e-12)]), np.array([(1.0, 1.0)])]
    found = partition(weights, [np.zeros(2), np.array([-0.5e-12])], polygons=True)
    assert sum(polygon[:, 0].max() <= 0 for polygon in found.polygons) == 3


@pytest.mark.parametrize(("widths", "slope"), [((40, 33, 70), 0.0), ((20, 9, 40, 3, 17), 0.1)])
def test_invariants_of_larger_networks(widths, slope):
    weights, biases = random_network(*widths, seed=1)
    found = partition(weights, biases, 2.0, slope=slope, polygons=True, patterns=True)
    assert found.areas.min() > 0
    assert found.areas.sum() == pytest.approx(16, rel=1e-13)
    assert len(np.unique(found.packed_patterns, axis=0)) == len(found)
    signs = np.repeat(2.0 * found.patterns - 1, found.sides, axis=0)
    assert (signs * preactivations(weights, biases, found.vertices, slope)).min() > -1e-11
    on_border = np.count_nonzero(abs(found.vertices).max(axis=1) == 2)
    edges = (found.sides.sum() + (on_border + 4) // 2) // 2
    assert len(np.unique(found.vertices.round(10), axis=0)) - edges + len(found) == 1
    distances = [pdist(polygon) for polygon in found.polygons[:300]]
    assert_allclose(found.eccentricity[:300], [d.max() / d.min() for d in distances])


def test_one_layer_has_a_region_for_each_line_and_crossing():
    (W,), (b,) = random_network(100)
    lines = np.count_nonzero(abs(b) < abs(W).sum(axis=1))
    pairs = np.array(list(combinations(range(100), 2)))
    crossings = np.linalg.solve(W[pairs], -b[pairs][..., None])
    assert len(partition([W], [b])) == 1 + lines + np.sum(abs(crossings).max(axis=1) < 1)


def test_a_polygon_with_hundreds_of_sides():
    angles = np.linspace(0, 2 * np.pi, 300, endpoint=False) + 0.001
    found = partition([np.c_[np.cos(angles), np.sin(angles)]], [np.full(300, -0.99)])
    assert found.sides.max() == 300
    assert found.areas.max() == pytest.approx(300 * 0.99**2 * np.tan(np.pi / 300))


def test_a_plane_through_three_inputs():
    weights, biases = random_network(12, 12, inputs=30)
    inputs = np.random.default_rng(0).normal(size=(3, 30))
    plane = plane_through(*inputs)
    found = partition(
        weights, biases, 1.1 * plane.radius, plane=plane, patterns=True, polygons=True
    )
    middles = np.array([polygon.mean(axis=0) for polygon in found.polygons])
    lifted = plane.centre + middles @ plane.basis.T
    assert_array_equal(found.patterns, preactivations(weights, biases, lifted) > 0)
    for pattern in preactivations(weights, biases, inputs) > 0:
        assert (found.patterns == pattern).all(axis=1).any()


def test_pieces_and_workers_change_nothing(monkeypatch):
    network = random_network(20, 20, 20)
    whole = partition(*network, patterns=True)
    monkeypatch.setattr(tree, "PIECE", 7)
    pieces = list(stream(*network, patterns=True, workers=3))
    assert max(map(len, pieces)) == 7
    joined = Partition.join(pieces)
    assert_array_equal(joined.areas, partition(*network, workers=1).areas)
    by_pattern = [np.lexsort(found.packed_patterns.T) for found in (whole, joined)]
    assert_array_equal(whole.areas[by_pattern[0]], joined.areas[by_pattern[1]])


def test_streaming_holds_only_a_few_pieces():
    pieces = stream(*random_network(3000), polygons=True, workers=2)
    next(pieces)
    tracemalloc.start()
    count = sum(map(len, islice(pieces, 300)))
    pieces.close()  # CPython can crash if tracemalloc stops while a worker allocates.
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count > 500_000
    assert peak < 88 * count / 2


def test_the_limit_is_exact():
    network = random_network(64, 64)
    assert len(partition(*network, max_regions=4636)) == 4636
    with pytest.raises(ValueError, match="more than 4,635 regions"):
        partition(*network, max_regions=4635)
    crowded = random_network(1000)
    count = len(partition(*crowded))
    assert len(partition(*crowded, max_regions=count)) == count


def test_the_limit_may_be_written_as_a_float():
    assert len(partition([np.eye(2)], [np.zeros(2)], max_regions=1e6)) == 4


def test_a_stream_checks_its_arguments_at_once():
    with pytest.raises(ValueError, match="workers"):
        stream([np.eye(2)], [np.zeros(2)], workers=0)


def test_wide_layers_come_in_shorter_pieces_or_are_refused():
    assert len(next(stream(*random_network(2**17), patterns=True))) <= 512
    with pytest.raises(ValueError, match=r"a walk through the cuts, .* and the limit is"):
        partition([np.ones((1_200_000, 2))], [np.ones(1_200_000)])


@pytest.mark.parametrize("relu_after", ["10", ["10"], [10]])
def test_a_layer_is_named_by_its_whole_position(tmp_path, relu_after):
    shapes = {"0.weight": (3, 2), "1.weight": (4, 3), "10.weight": (5, 4)}
    np.savez(tmp_path / "net.npz", **{key: np.ones(shape) for key, shape in shapes.items()})
    assert read_network(str(tmp_path / "net.npz"), relu_after).widths == [5]


def test_far_too_many_regions_are_refused_without_listing_them(monkeypatch):
    monkeypatch.delattr(tree.Tree, "regions")
    with pytest.raises(ValueError, match="more than 10,000,000 regions"):
        partition(*random_network(20_000))
    with pytest.raises(ValueError, match="more than 425,412 regions"):
        partition(*random_network(20_000), patterns=True)


W, B = np.ones((3, 2)), np.ones(3)


@pytest.mark.parametrize(
    ("weights", "biases", "options", "message"),
    [
        ([], [], {}, "at least one"),
        ([W], [B, B], {}, "got 1 and 2"),
        ([W.T], [B], {}, r"biases\[0\] has shape \(3,\).*\(outputs, inputs\)"),
        ([W, W], [B, B], {}, r"weights\[1\] has shape \(3, 2\).*3 outputs"),
        ([B], [B], {}, r"weights\[0\] must have shape"),
        ([W * 1j], [B], {}, "real numbers"),
        ([W * np.nan], [B], {}, r"weights\[0\] has NaN"),
        ([W], [B * np.inf], {}, r"biases\[0\] has infinity"),
        ([W * 1e200, W.T * 1e200], [B, B[:2]], {}, "layer 1 .* range of float64"),
        ([W * 1e-200, W.T * 1e-200], [0 * B, 0 * B[:2]], {}, "layer 1 .* range of float64"),
        ([np.eye(3)], [B], {}, "takes 3 inputs, not 2"),
        ([W], [B], {"plane": plane_through(*np.eye(3))}, "takes 2 inputs.*3 values"),
        ([W], [B], {"half_width": 0}, "half_width"),
        ([W], [B], {"half_width": np.nan}, "half_width"),
        ([W], [B], {"slope": 1}, "no kink"),
        ([W], [B], {"slope": [0, 0]}, "slope must be one number or 1"),
        ([W], [B], {"half_width": [1, 2]}, "half_width must be one number"),
        ([W], [B], {"workers": 0}, "workers"),
        ([W], [B], {"max_regions": 0}, "max_regions"),
    ],
)
def test_bad_input(weights, biases, options, message):
    with pytest.raises(ValueError, match=message):
        partition(weights, biases, **options)


@pytest.mark.parametrize("extra", ["polygons", "patterns"])
def test_what_was_not_kept_says_how_to_keep_it(extra):
    with pytest.raises(ValueError, match=f"{extra}=True"):
        getattr(partition([W], [B]), extra)


def test_each_layer_may_have_its_own_slope():
    weights, biases = random_network(8, 8, 8)
    net = Network.of(weights, biases, [0.5, 0.0, 0.1])
    found = partition(net.weights, net.biases, slope=net.slopes, polygons=True, patterns=True)
    h = np.array([polygon.mean(axis=0) for polygon in found.polygons])
    for k, slope in enumerate(net.slopes):
        z = h @ weights[k].T + biases[k]
        assert_array_equal(found.patterns[:, 8 * k : 8 * k + 8], z > 0)
        h = np.maximum(z, slope * z)


def test_ink_is_the_length_of_boundary_in_each_pixel():
    image = ink(partition([[(0, 1)]], [[-1.1]], 2.0, polygons=True), 10)
    assert_allclose(image[7, 1:-1], 1, atol=0.35)
    assert image[1:7, 1:-1].sum() == 0
    crowded = partition(*random_network(64, 64), polygons=True)
    around = sum(np.hypot(*(p - np.roll(p, 1, axis=0)).T).sum() for p in crowded.polygons)
    assert ink(crowded, 50).sum() == pytest.approx(around / 2 * 25, rel=1e-9)
