"""Table 2: transfer to other images, with PMP fitted to those (Appendix C.5)."""

from dataclasses import replace

from eigendecay.experiments.studies._shared.scales import GRATINGS, TABLE_SETUPS
from eigendecay.experiments.studies._shared.tables import Column, Table, run
from eigendecay.experiments.sweeps.inputs import Labels, Source

__all__ = ["COST", "SCALES", "SUMMARY", "run"]

SUMMARY = "PMP against the linear probe on other data sets"
COST = "4 core-minutes after fig3"
PAPER_COST = "3 data sets through 3 ResNet-50s"


def _column(name: str, images: Source, copies: int = 0, tests: int | None = None) -> Column:
    """Where the images are few, ``copies`` of each give PMP a covariance of full rank."""
    return Column(Labels(name, images, replace(images, copies=copies)), (images.test(tests),))


_COLUMNS = {
    "smoke": (_column("all", GRATINGS), _column("60 images", replace(GRATINGS, limit=60), 2)),
    "cpu": (
        _column("4,000 images", Source("fashion-mnist", limit=4000), tests=2000),
        _column("200 images", Source("fashion-mnist", limit=200), copies=10, tests=2000),
    ),
    "paper": (
        _column("CIFAR-100", Source("cifar100")),
        _column("Cars", Source("stanford-cars")),
        _column("Flowers", Source("flowers102"), copies=10),
    ),
}
SCALES = {
    scale: Table(
        (*setup.nets, setup.vit) if scale == "cpu" else setup.nets,
        ("LP", "PMP", "PMPClassifier"),
        _COLUMNS[scale],
        setup.grid,
    )
    for scale, setup in TABLE_SETUPS.items()
}
