"""``eigendecay demo``."""

from pathlib import Path

from eigendecay.cli.curves import draw_curves, print_curves
from eigendecay.cli.output import FigureFolder, note

DEMO_FILE = Path(__file__).parents[1] / "data" / "cifar10-dinov2.npz"
TITLE = "DINOv2-small on CIFAR-10"


def demo(out: FigureFolder = Path("out")) -> None:
    """Run the main job on real embeddings that come with the package."""
    from eigendecay.estimators.comparison import compare_curves
    from eigendecay.estimators.spectrum import Spectrum
    from eigendecay.files.embeddings import read_embeddings
    from eigendecay.paper_figs.spectra import spectra_figure
    from eigendecay.paper_figs.style import save

    X, y = read_embeddings(DEMO_FILE).labelled_rows()
    spectrum = Spectrum.from_features(X)
    print(f"{TITLE} (Krizhevsky, 2009), {len(X):,} images\n{spectrum}\n", flush=True)
    curves = compare_curves(X, y, [10, 20, 50, 100, 200, 500, 1000, 2000])
    print_curves(curves)

    draw_curves(curves, TITLE, out)
    note(f"wrote {save(spectra_figure({TITLE: spectrum}), out / 'spectrum.png')}")
