"""Encoders from timm, each with its own preprocessing."""

from eigendecay.experiments.data.images import Framing
from eigendecay.experiments.encoders.networks import Encoder


def from_timm(name: str, size: int | None = None) -> Encoder:
    """The pooled features before the classifier of a model that ``timm.create_model`` knows."""
    import timm

    try:
        # With num_classes=0 timm would load the weights leniently, so the head comes off after.
        network = timm.create_model(name, pretrained=True)
    except RuntimeError as error:
        raise ValueError(f"cannot load {name}: {' '.join(str(error).split())}") from error
    network.reset_classifier(0)
    recipe = timm.data.resolve_model_data_config(network)
    native = recipe["input_size"][-1]
    if size not in (None, native) and network.pretrained_cfg.get("fixed_input_size"):
        if not hasattr(network, "set_input_size"):
            raise ValueError(f"{name} works only at size {native}")
        network.set_input_size(img_size=(size, size))
    squash = recipe["crop_mode"] == "squash"
    framing = Framing(size or native, recipe["crop_pct"], recipe["interpolation"], squash)
    return Encoder(network, framing, recipe["mean"], recipe["std"])
