"""Table 2: transfer to other images, with PMP fitted to those (Appendix C.5)."""

from dataclasses import replace

from eigendecay.experiments.studies._shared.scales import GRATINGS, TABLE_SETUPS
from eigendecay.experiments.studies._shared.tables import Column, run, table_at
from eigendecay.experiments.sweeps.inputs import Labels, Source

__all__ = ["COST", "SCALES", "SUMMARY", "run"]

SUMMARY = "PMP against the linear probe on other data sets"
COST = "15 core-minutes after fig3"
PAPER_COST = "3 data sets through 3 ResNet-50s"


def _column(name: str, images: Source, copies: int = 0) -> Column:
    """Where the images are few, ``copies`` of each give PMP a covariance of full rank."""
    return Column(Labels(name, images, replace(images, copies=copies)), (images.test(),))


_FASHION = Source("fashion-mnist", limit=2000)
_COLUMNS = {
    "smoke": (_column("all", GRATINGS), _column("60 images", replace(GRATINGS, limit=60), 2)),
    "cpu": tuple(
        Column(Labels(f"{k} per class", _FASHION, _FASHION, k, draws), (_FASHION.test(1000),))
        for k, draws in ((10, 30), (40, 15))  # As Flowers and Cars have.
    ),
    "paper": (
        _column("CIFAR-100", Source("cifar100")),
        _column("Cars", Source("stanford-cars")),
        _column("Flowers", Source("flowers102"), copies=10),
    ),
}
SCALES = {
    scale: table_at(scale, setup.nets, ("LP", "PMP", "PMPClassifier"), _COLUMNS[scale])
    for scale, setup in TABLE_SETUPS.items()
}
