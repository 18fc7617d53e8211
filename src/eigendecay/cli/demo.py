"""``eigendecay demo``."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from eigendecay.cli.curves import print_curves
from eigendecay.cli.destinations import (
    PNG,
    FigureFolder,
    Formats,
    Overwrite,
    claim,
    figure_files,
    write_figure,
)

if TYPE_CHECKING:
    from eigendecay.arrays import Array
    from eigendecay.estimators.forecasting import Forecast

DEMO_FILE = Path(__file__).parents[1] / "data" / "cifar10-dinov2.npz"
TITLE = "DINOv2-small on CIFAR-10"
POOL_ROWS = 3000
# One draw of 50 labels moves the forecast by about 7 points, so the demo shows the mean of several.
DRAWS = 5
OFFERED_ROWS = 1500


def demo(
    out: FigureFolder = Path("out"), formats: Formats = PNG, overwrite: Overwrite = False
) -> None:
    """Run the main jobs on real embeddings that come with the package.

    Writes curves.png, spectrum.png and forecast.png.
    """
    files = {name: figure_files(out, name, formats) for name in ("curves", "spectrum", "forecast")}
    for pictures in files.values():
        claim(pictures, [], overwrite)

    from eigendecay import Spectrum, compare_curves
    from eigendecay.files.embeddings import read_embeddings

    X, y = read_embeddings(DEMO_FILE).labelled_rows()
    spectrum = Spectrum.from_features(X)
    print(f"{TITLE} (Krizhevsky, 2009), {len(X):,} images\n{spectrum}\n", flush=True)
    curves = compare_curves(X, y, [10, 20, 50, 100, 200, 500, 1000, 2000])
    print_curves(curves)

    outlook, observed = few_label_results(X, y)
    few, many = outlook.sizes
    random, suggested = random_and_suggested(X, y, few)
    print(
        f"\nOn {len(X) - POOL_ROWS:,} test images, as the mean of {DRAWS} draws of the labels:\n"
        f"fit: {few} labels give {observed[few]:.1%}; "
        f"its own estimate, without the test images, is {outlook.accuracy[0]:.1%}\n"
        f"forecast: from those {few} alone, {many} labels should give {outlook.accuracy[1]:.0%} "
        f"({outlook.low[1]:.0%} to {outlook.high[1]:.0%}); they give {observed[many]:.1%}\n"
        f"suggest: {few} suggested labels give {suggested:.1%}, and {few} random ones {random:.1%}",
        flush=True,
    )

    from eigendecay.paper_figs.curves import curves_figure
    from eigendecay.paper_figs.outlook import forecast_figure
    from eigendecay.paper_figs.spectra import spectra_figure

    write_figure(curves_figure(curves, TITLE), files["curves"])
    write_figure(spectra_figure({TITLE: spectrum}), files["spectrum"])
    write_figure(forecast_figure(outlook, title=TITLE, observed=observed), files["forecast"])


def few_label_results(X: "Array", y: "Array") -> tuple["Forecast", dict[int, float]]:
    """The mean forecast from 5 labels per class, and the mean test accuracy with 5 and with 50."""
    import numpy as np

    from eigendecay import Pool, forecast
    from eigendecay.estimators.classifier.probe import Probe

    pool, test = Pool(X[:POOL_ROWS]), slice(POOL_ROWS, None)
    by_class = [np.flatnonzero(y[:POOL_ROWS] == label) for label in np.unique(y)]
    few, many = (
        [np.concatenate([rows[n * k : (n + 1) * k] for rows in by_class]) for n in range(DRAWS)]
        for k in (5, 50)
    )
    observed = {}
    for draws in (few, many):
        models = (Probe().fit(X[rows], y[rows], pool) for rows in draws)
        observed[len(draws[0])] = float(np.mean([m.predict(X[test]) == y[test] for m in models]))
    outlooks = [forecast(X[rows], y[rows], X_unlabeled=pool).outlook for rows in few]
    mean = np.mean([each.separations for each in outlooks], axis=0)
    return replace(outlooks[0], separations=mean).at(np.array(list(observed))), observed


def random_and_suggested(X: "Array", y: "Array", count: int) -> tuple[float, float]:
    """The mean test accuracy from ``count`` labels of each kind. A draw offers other rows."""
    import numpy as np

    from eigendecay import Pool, suggest
    from eigendecay.estimators.classifier.probe import Probe

    pool, test = Pool(X[:POOL_ROWS]), slice(POOL_ROWS, None)
    scores = []
    for seed in range(DRAWS):
        offered = np.random.default_rng(seed).permutation(POOL_ROWS)[:OFFERED_ROWS]
        draws = offered[:count], offered[suggest(X[offered], count)]
        models = (Probe().fit(X[rows], y[rows], pool) for rows in draws)
        scores.append([np.mean(model.predict(X[test]) == y[test]) for model in models])
    random, suggested = np.mean(scores, axis=0)
    return random, suggested
