"""``eigendecay demo``."""

from pathlib import Path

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

DEMO_FILE = Path(__file__).parents[1] / "data" / "cifar10-dinov2.npz"
TITLE = "DINOv2-small on CIFAR-10"
POOL_ROWS = 3000


def demo(
    out: FigureFolder = Path("out"), formats: Formats = PNG, overwrite: Overwrite = False
) -> None:
    """Run the main jobs on real embeddings that come with the package.

    Writes curves.png, spectrum.png and forecast.png.
    """
    files = {name: figure_files(out, name, formats) for name in ("curves", "spectrum", "forecast")}
    for pictures in files.values():
        claim(pictures, [], overwrite)

    import numpy as np

    from eigendecay import Pool, Spectrum, compare_curves, forecast
    from eigendecay.estimators.classifier.probe import Probe
    from eigendecay.files.embeddings import read_embeddings

    X, y = read_embeddings(DEMO_FILE).labelled_rows()
    spectrum = Spectrum.from_features(X)
    print(f"{TITLE} (Krizhevsky, 2009), {len(X):,} images\n{spectrum}\n", flush=True)
    curves = compare_curves(X, y, [10, 20, 50, 100, 200, 500, 1000, 2000])
    print_curves(curves)

    pool, test = Pool(X[:POOL_ROWS]), slice(POOL_ROWS, None)
    few, many = (
        np.concatenate([np.flatnonzero(y == label)[:k] for label in range(10)]) for k in (5, 50)
    )
    now, later = (
        np.mean(Probe().fit(X[r], y[r], pool).predict(X[test]) == y[test]) for r in (few, many)
    )
    outlook = forecast(X[few], y[few], [len(many)], pool)
    print(
        f"\nfit: {len(few)} labels give {now:.1%} on {len(X) - POOL_ROWS:,} other images\n"
        f"forecast: from those, {len(many)} labels should give {outlook.accuracy[0]:.0%} "
        f"({outlook.low[0]:.0%} to {outlook.high[0]:.0%}); they give {later:.1%}",
        flush=True,
    )

    from eigendecay.paper_figs.curves import curves_figure
    from eigendecay.paper_figs.outlook import forecast_figure
    from eigendecay.paper_figs.spectra import spectra_figure

    write_figure(curves_figure(curves, TITLE), files["curves"])
    write_figure(spectra_figure({TITLE: spectrum}), files["spectrum"])
    write_figure(forecast_figure(outlook, title=TITLE), files["forecast"])
