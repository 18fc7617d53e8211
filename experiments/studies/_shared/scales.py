"""The encoders, images and label sets of He & Ozay's experiments, at each scale.

Studies build their settings from these, which is how they come to share runs. ``paper`` is
Appendix C. This module loads no torch.
"""

from dataclasses import dataclass, replace

from eigendecay.experiments.config import PRESETS, Config, Views
from eigendecay.experiments.evaluation.settings import Grid, Recipe
from eigendecay.experiments.sweeps.inputs import Downloaded, Labels, Net, Source, Trained


@dataclass(frozen=True)
class FigureSetup:
    """Encoders for Figures 3, 4, 6 and 8. Probes learn from ``pool``, and ``test`` scores them."""

    barlow: Trained
    simclr: Trained
    supervised: Trained
    pool: Source
    test: Source
    probe: Recipe
    seeds: tuple[int, ...]
    depths: tuple[int, ...]
    rhos: tuple[float, ...]
    weight_decay: float = 0.001

    @property
    def methods(self) -> tuple[Trained, ...]:
        return self.barlow, self.simclr, self.supervised


def _small(images: Source, config: Config, simclr_width: int) -> tuple[Trained, Trained, Trained]:
    barlow = Trained(images, config)
    simclr = barlow.but(method="simclr", projector_width=simclr_width)
    return barlow, simclr, barlow.but(method="supervised", views="none")


def _paper(preset: str, images: Source) -> Trained:
    return Trained(images, Config(**PRESETS[preset], monitor_every=5))


GRATINGS, CIFAR10, IMAGENET = Source("gratings"), Source("cifar10"), Source("imagenet")
_TINY = Config(widths=(8, 24), projector_width=16, epochs=2, batch_size=60, monitor_every=1)
_SHORT = Config(size=16, projector_width=512, epochs=3, monitor_every=3, probe_images=1000)
# Appendix C.3 names no schedule. At a constant rate the last step's noise hides any effect of PMP.
_PROBE = Recipe(epochs=50, batch_size=128)

FIGURE_SETUPS = {
    "smoke": FigureSetup(
        *_small(GRATINGS, _TINY, 16),
        pool=GRATINGS,
        test=GRATINGS.test(),
        probe=replace(_PROBE, epochs=10),
        seeds=(0, 1),
        depths=(1, 2),
        rhos=(0.01, 0.05),
    ),
    "cpu": FigureSetup(
        *_small(CIFAR10, _SHORT, 256),
        pool=Source("cifar10", limit=20_000),
        test=CIFAR10.test(),
        probe=_PROBE,
        seeds=(0, 1, 2),
        depths=(1, 2, 4),
        rhos=(0.001, 0.01, 0.05),
    ),
    "paper": FigureSetup(
        _paper("paper-barlow", CIFAR10),
        _paper("paper-simclr", CIFAR10),
        _paper("paper-supervised", CIFAR10),
        pool=CIFAR10,
        test=CIFAR10.test(),
        probe=_PROBE,
        seeds=(0, 1, 2),
        depths=(1, 2, 3, 4, 5),
        rhos=(0.001, 0.003, 0.01, 0.03, 0.05),
    ),
}
STL10_BARLOW = _paper("paper-barlow-stl10", Source("stl10"))

# Barlow Twins and SimCLR, where one run of each is enough: on a CPU those can be larger and longer.
BARLOW_AND_SIMCLR = {scale: (setup.barlow, setup.simclr) for scale, setup in FIGURE_SETUPS.items()}
BARLOW_AND_SIMCLR["cpu"] = _small(
    CIFAR10, Config(epochs=12, monitor_every=1, probe_images=10_000), 256
)[:2]


@dataclass(frozen=True)
class TableSetup:
    """For the tables and Figures 9 and 10. ``nets`` starts with Barlow Twins."""

    nets: tuple[Net, ...]
    vit: Net
    labels: tuple[Labels, Labels, Labels]
    test: Source
    grid: Grid


def few_labels(pool: Source, draws: tuple[int, int, int]) -> tuple[Labels, Labels, Labels]:
    """As many labels per class as 0.3%, 1% and 10% of ImageNet have."""
    return (
        Labels("3 a class", pool, pool, 3, draws[0], ratio=2),
        Labels("13 a class", pool, pool, 13, draws[1]),
        Labels("128 a class", pool, pool, 128, draws[2]),
    )


_ONE_PERCENT = Source("imagenet", "1percent")
_GENTLE = Views(min_area=0.6, jitter=0, grey=0)
TABLE_SETUPS = {
    "smoke": TableSetup(
        nets=BARLOW_AND_SIMCLR["smoke"],
        vit=FIGURE_SETUPS["smoke"].supervised,
        labels=(
            Labels("3 a class", GRATINGS, GRATINGS, 3, draws=2, ratio=2),
            Labels("10 a class", GRATINGS, GRATINGS, 10),
            Labels("all", GRATINGS, GRATINGS),
        ),
        test=GRATINGS.test(),
        grid=Grid(
            Recipe(epochs=10),
            decays=(1e-3, 0.1),
            betas=(0.0, 2.0),
            hidden=32,
            finetune_epochs=(1, 2),
            encoder_rates=(0.01,),
            head_rates=(0.1,),
            head_decays=(0.0,),
            finetune_views=_GENTLE,
        ),
    ),
    "cpu": TableSetup(
        nets=BARLOW_AND_SIMCLR["cpu"],
        vit=Downloaded("DINOv2", "facebook/dinov2-small", size=112),
        labels=few_labels(FIGURE_SETUPS["cpu"].pool, draws=(5, 5, 2)),
        test=CIFAR10.test(),
        grid=Grid(
            decays=(1e-4, 1e-3, 1e-2, 0.1, 1.0),
            betas=(0.0, 0.5, 1.0, 1.5, 2.0, 2.5),
            encoder_rates=(0.002, 0.02),
            head_rates=(0.05,),
            head_decays=(1e-3,),
            finetune_batch=64,
            finetune_views=_GENTLE,
        ),
    ),
    "paper": TableSetup(
        nets=(
            Downloaded("Barlow Twins", "barlow-resnet50"),
            Downloaded("SimCLR", "simclr-resnet50"),
            Downloaded("SwAV", "swav-resnet50"),
        ),
        vit=Downloaded("MoCo-v3", "mocov3-vit-b16"),
        labels=(
            Labels("0.3%", _ONE_PERCENT, IMAGENET, 3, draws=3, ratio=2),
            Labels("1%", _ONE_PERCENT, IMAGENET),
            Labels("10%", Source("imagenet", "10percent"), IMAGENET),
        ),
        test=Source("imagenet", "val"),
        grid=Grid(),
    ),
}
