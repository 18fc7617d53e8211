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


def _paper(preset: str, images: Source) -> Trained:
    return Trained(images, Config(**PRESETS[preset], monitor_every=5))


GRATINGS, CIFAR10, IMAGENET = Source("gratings"), Source("cifar10"), Source("imagenet")
_TINY_BARLOW = Trained(
    GRATINGS, Config(widths=(8, 24), projector_width=16, epochs=2, batch_size=60, monitor_every=1)
)
# The fast preset with half its features, which quarters the cost of a spectrum.
_FAST_BARLOW = Trained(CIFAR10, Config(**PRESETS["fast"])).but(
    method="barlow", rho=0.01, widths=(96, 192, 1024), monitor_every=2, probe_images=500
)
# Appendix C.3 names no schedule. At a constant rate the last step's noise hides any effect of PMP.
_PROBE = Recipe(epochs=50, batch_size=128)

FIGURE_SETUPS = {
    "smoke": FigureSetup(
        _TINY_BARLOW,
        _TINY_BARLOW.but(method="simclr"),
        _TINY_BARLOW.but(method="supervised", views="none"),
        pool=GRATINGS,
        test=GRATINGS.test(),
        probe=replace(_PROBE, epochs=10),
        seeds=(0, 1),
        depths=(1, 2),
        rhos=(0.01, 0.05),
    ),
    "cpu": FigureSetup(
        _FAST_BARLOW.but(projector_depth=1),
        _FAST_BARLOW.but(method="simclr", projector_depth=1),
        # So few images leave it about level with the others.
        _FAST_BARLOW.but(method="supervised", views="none", epochs=1, limit=6400),
        pool=Source("cifar10", limit=20_000),
        test=CIFAR10.test(),
        probe=_PROBE,
        seeds=(0, 1),
        depths=(1, 4),
        rhos=(0.001, 0.01, 0.05, 0.3),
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

# Barlow Twins and SimCLR, where one run of each is enough: on a CPU those can be longer.
BARLOW_AND_SIMCLR = {scale: (setup.barlow, setup.simclr) for scale, setup in FIGURE_SETUPS.items()}
_LONGER = _FAST_BARLOW.but(epochs=4, monitor_every=1, probe_images=6000)
BARLOW_AND_SIMCLR["cpu"] = _LONGER, _LONGER.but(method="simclr")


@dataclass(frozen=True)
class TableSetup:
    """For the tables and Figures 9 and 10. ``nets`` starts with Barlow Twins.

    ``frozen`` and ``thinned`` save time, as `Table` describes.
    """

    nets: tuple[Net, ...]
    vits: tuple[Net, ...]
    labels: tuple[Labels, Labels, Labels]
    test: Source
    grid: Grid
    frozen: tuple[Net, ...] = ()
    thinned: tuple[tuple[str, float], ...] = ()


_VITS = (
    Downloaded("DINOv2", "facebook/dinov2-small", size=112),
    Downloaded("DINO", "timm/vit_small_patch16_224.dino", size=112),
    Downloaded("MAE", "facebook/vit-mae-base", size=112),
)
_FEW = replace(CIFAR10, limit=3000)  # On a CPU the images cost more than the probes.
_ONE_PERCENT = Source("imagenet", "1percent")
_GENTLE = Views(min_area=0.6, jitter=0, grey=0)
TABLE_SETUPS = {
    "smoke": TableSetup(
        nets=BARLOW_AND_SIMCLR["smoke"],
        vits=(FIGURE_SETUPS["smoke"].supervised,),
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
        nets=(*BARLOW_AND_SIMCLR["cpu"], *_VITS),
        vits=_VITS,
        frozen=_VITS,
        thinned=(("MLP", 0.1), ("NFT", 0.1), ("PMPClassifier", 0.2)),
        # As many labels per class as 0.3%, 1% and 10% of ImageNet have.
        labels=(
            Labels("3 per class", _FEW, _FEW, 3, draws=100, ratio=2),
            Labels("13 per class", _FEW, _FEW, 13, draws=30),
            Labels("128 per class", _FEW, _FEW, 128, draws=6),
        ),
        test=CIFAR10.test(2000),
        grid=Grid(
            decays=(1e-4, 1e-3, 1e-2, 0.1, 1.0),
            betas=(0.0, 0.5, 1.0, 1.5, 2.0, 2.5),
            finetune_epochs=(20,),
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
        vits=(Downloaded("MoCo-v3", "mocov3-vit-b16"),),
        labels=(
            Labels("0.3%", _ONE_PERCENT, IMAGENET, 3, draws=3, ratio=2),
            Labels("1%", _ONE_PERCENT, IMAGENET),
            Labels("10%", Source("imagenet", "10percent"), IMAGENET),
        ),
        test=Source("imagenet", "val"),
        grid=Grid(),
    ),
}
