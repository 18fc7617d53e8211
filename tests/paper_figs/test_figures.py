"""Where figures are drawn, and that what they show can be told apart and read."""

from dataclasses import replace

import matplotlib as mpl
import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

from eigendecay import Spectrum, compare_curves, forecast
from eigendecay.estimators.classifier.probe import Probe
from eigendecay.experiments.result import Result, recorded
from eigendecay.paper_figs import (
    curves_figure,
    forecast_figure,
    partition_figure,
    prediction_figure,
    selection_figure,
    spectra_figure,
)
from eigendecay.paper_figs.seal import is_unedited
from eigendecay.paper_figs.studies import fig10
from eigendecay.paper_figs.style import STYLE, save
from eigendecay.sim.regions import partition

Y = np.arange(80) % 2
X = np.random.default_rng(0).normal(size=(80, 5)) + Y[:, None]
SPECTRUM = Spectrum.from_features(X)


def curves():
    return compare_curves(X, Y, [10, 20], betas=[], repeats=2)


def regions():
    return partition([np.eye(2)], [np.array([0.1, 0.2])], 1.0, polygons=True)


DRAWINGS = {
    "spectra": lambda **into: spectra_figure({"a": SPECTRUM}, **into),
    "curves": lambda **into: curves_figure(curves(), **into),
    "arrays": lambda **into: prediction_figure([1, 2], [3, 2], [3, 1], **into),
    "forecast": lambda **into: forecast_figure(forecast(X[:20], Y[:20]), **into),
    "selection": lambda **into: selection_figure(Probe().fit(X[:20], Y[:20]), "a", **into),
    "partition": lambda **into: partition_figure(regions(), **into),
    "study": lambda **into: fig10.decays(Result.load(recorded()["fig10"]), **into),
}


@pytest.mark.parametrize("name", DRAWINGS)
def test_a_figure_draws_on_the_callers_axes_or_subfigure(name):
    figure = Figure()
    left, right = figure.subfigures(1, 2)
    ax = left.subplots()
    assert DRAWINGS[name](ax=ax) is figure
    assert figure.axes == [ax] and ax.has_data() and not figure.get_suptitle()
    assert name == "partition" or ax.get_legend().get_texts()
    assert DRAWINGS[name](figure=right) is figure
    assert right.get_suptitle() and right.axes[0].has_data()


def test_a_users_own_arrays_are_drawn_with_their_gap():
    predicted, observed = [[2, 1], [4, 3]], [[1, 1], [5, 3]]
    error, gap = prediction_figure([10, 100], predicted, observed, names=["a", "$b"]).axes
    assert [list(line.get_ydata()) for line in error.lines[::2]] == predicted
    assert [list(line.get_ydata()) for line in gap.lines] == [[100, 0], [-20, 0]]
    with pytest.raises(ValueError, match=r"observed has shape \(1, 2\), but .* \(2, 2\)"):
        prediction_figure([10, 100], predicted, observed[0])


def test_axes_take_the_panels_in_order():
    axes = Figure().subplots(1, 3)
    spectra_figure({"a": SPECTRUM}, ax=axes[:2])
    assert axes[1].lines[0].get_ydata()[-1] == pytest.approx(1)
    with pytest.raises(ValueError, match="3 axes"):
        spectra_figure({"a": SPECTRUM}, ax=axes)
    with pytest.raises(ValueError, match="not both"):
        spectra_figure({"a": SPECTRUM}, ax=axes[0], figure=Figure())
    with pytest.raises(TypeError, match="'axis'"):
        DRAWINGS["study"](axis=axes[0])


def test_every_curve_has_a_style_of_its_own():
    names, (raw,) = list("abcdefghijklmnopq"), curves()
    for figure in (
        spectra_figure(dict.fromkeys(names, SPECTRUM)),
        curves_figure([replace(raw, beta=beta) for beta in range(len(names))]),
    ):
        lines = figure.legends[0].legend_handles
        assert len({(line.get_color(), str(line._dash_pattern)) for line in lines}) == len(names)


def test_the_band_is_labelled():
    (label,) = curves_figure(curves()).axes[-1].get_legend().get_texts()
    assert "5%" in label.get_text()


def test_a_font_that_matplotlib_has_not_listed_is_found(monkeypatch, tmp_path):
    font = FontBuilder(1000)
    glyphs = [".notdef", "sign"]
    font.setupGlyphOrder(glyphs)
    font.setupCharacterMap({ord("𓃠"): "sign"})
    font.setupGlyf({name: TTGlyphPen(None).glyph() for name in glyphs})
    font.setupHorizontalMetrics(dict.fromkeys(glyphs, (500, 0)))
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({"familyName": "Cats", "styleName": "Regular"})
    font.setupPost()
    font.save(tmp_path / "cats.ttf")
    (tmp_path / "damaged.ttf").write_bytes(b"no font")
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: map(str, tmp_path.glob("*.ttf")))
    monkeypatch.setattr(font_manager.fontManager, "ttflist", [*font_manager.fontManager.ttflist])

    for figure in (spectra_figure({"𓃠": SPECTRUM}), curves_figure(curves(), "𓃠")):
        (text,) = (text for text in figure.findobj(Text) if "𓃠" in text.get_text())
        assert text.get_fontfamily()[-1] == "Cats" and "$" not in text.get_text()
    assert font_manager.findfont("Cats") == str(tmp_path / "cats.ttf")
    with pytest.warns(UserWarning, match="no installed font has 𓃡"):
        spectra_figure({"𓃡": SPECTRUM})


def test_ordinary_text_searches_no_fonts(monkeypatch):
    monkeypatch.setattr(font_manager, "findSystemFonts", None)
    (label,) = spectra_figure({"café кот \udcff": SPECTRUM}).legends[0].get_texts()
    assert "café кот \N{REPLACEMENT CHARACTER}" in label.get_text()


@pytest.mark.parametrize("suffix", ["png", "pdf", "svg"])
def test_a_saved_figure_is_known_until_it_is_edited(suffix, tmp_path):
    path = save(Figure(), tmp_path / f"a.{suffix}")
    assert is_unedited(path)
    if suffix == "png":
        with Image.open(path) as image:
            image.verify()
    path.write_bytes(path.read_bytes() + b"\n")
    assert not is_unedited(path)


def test_figures_from_before_seals_are_known(tmp_path):
    figure = Figure(figsize=(8.4, 3.7))
    figure.suptitle("a")
    for name in ("spectrum.png", "forecast.png", "fig5_crossing.png", "fig5_crossing.pdf"):
        with mpl.rc_context(STYLE):
            figure.savefig(tmp_path / name)
        assert is_unedited(tmp_path / name) == (name != "forecast.png")
        figure.savefig(tmp_path / name)
        assert not is_unedited(tmp_path / name)
