"""The four ImageNet checkpoints that He & Ozay evaluate."""

from pathlib import Path

import torch

from eigendecay.experiments.runtime.downloads import fetch

_HOST = "https://dl.fbaipublicfiles.com"
_VISSL = f"{_HOST}/vissl/model_zoo/{{}}/model_final_checkpoint_phase799.torch"
PAPER_CHECKPOINTS = {
    "barlow-resnet50": f"{_HOST}/barlowtwins/ljng/resnet50.pth",
    "simclr-resnet50": _VISSL.format("simclr_rn50_800ep_simclr_8node_resnet_16_07_20.7e8feed1"),
    "swav-resnet50": _VISSL.format("swav_in1k_rn50_800ep_swav_8node_resnet_27_07_20.a0a6b676"),
    "mocov3-vit-b16": f"{_HOST}/moco-v3/vit-b-300ep/vit-b-300ep.pth.tar",
}


def paper_checkpoint(name: str) -> Path:
    """The named checkpoint's file in torch's cache, downloaded if need be."""
    return fetch(PAPER_CHECKPOINTS[name], Path(torch.hub.get_dir(), "checkpoints", f"{name}.pth"))
