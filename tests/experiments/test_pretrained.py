import argparse
import json
import re
from pathlib import Path
from urllib.error import URLError

import numpy as np
import pytest
import timm
import torch
from PIL import Image
from safetensors.torch import load_file, save_file
from torch import nn
from torchvision import transforms
from torchvision.models.resnet import Bottleneck, ResNet, resnet18, resnet34, resnet50, resnet101

from eigendecay.experiments.data.sources import load_images
from eigendecay.experiments.embedding import features
from eigendecay.experiments.pretrained import checkpoint_layouts
from eigendecay.experiments.pretrained.loading import load_encoder
from eigendecay.experiments.runtime import downloads
from pictures import stripes, write_folder


def narrow_resnet():
    network = ResNet(Bottleneck, [1, 1, 1, 1], width_per_group=4)
    network.layer2 = network.layer3 = network.layer4 = network.fc = nn.Identity()
    return network


def narrow_vit():
    sizes = {"embed_dim": 12, "depth": 1, "num_heads": 2}
    return timm.models.VisionTransformer(num_classes=0, dynamic_img_size=True, **sizes)


def prefixed(prefix, weights):
    return {prefix + name: tensor for name, tensor in weights.items()}


def other(weights):
    return {name: tensor + 1 for name, tensor in weights.items()}


HEAD = {"weight": torch.ones(2, 2)}
LAYOUTS = {
    "barlow-resnet50": lambda w: w,
    "barlow's checkpoint.pth": lambda w: {
        "epoch": 1000,
        "args": argparse.Namespace(data=Path("/data")),
        "model": prefixed("module.backbone.", w) | prefixed("module.projector.0.", HEAD),
    },
    "simclr-resnet50": lambda w: {
        "loss": np.float64(0.5),
        "classy_state_dict": {
            "meters": [np.arange(3)],
            "base_model": {"model": {"trunk": prefixed("_feature_blocks.", w), "heads": HEAD}},
        },
    },
    "torchvision": lambda w: prefixed("module.", w | prefixed("fc.", HEAD)),
    "mocov3-vit-b16": lambda w: {
        "arch": "vit_base",
        "state_dict": prefixed("module.momentum_encoder.", {k: 0 * v for k, v in w.items()})
        | prefixed("module.base_encoder.", w | prefixed("head.0.", HEAD))
        | prefixed("module.predictor.0.", HEAD),
    },
}


@pytest.fixture
def narrow(monkeypatch):
    monkeypatch.setattr(checkpoint_layouts, "build_resnet", lambda _: narrow_resnet())
    monkeypatch.setattr(checkpoint_layouts, "build_vit", narrow_vit)


@pytest.fixture
def photo(tmp_path):
    torch.manual_seed(0)
    write_folder(tmp_path / "photo", [stripes(3, 74)[0][2, :50]], ["a.png"])
    return load_images(tmp_path / "photo"), Image.open(tmp_path / "photo" / "a.png")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_published_layout_gives_its_networks_features(layout, narrow, photo, tmp_path):
    network = (narrow_vit() if "vit" in layout else narrow_resnet()).eval()
    file = tmp_path / "model.torch"
    torch.save(LAYOUTS[layout](network.state_dict()), file)
    normalize = transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
    steps = [transforms.Resize(256), transforms.CenterCrop(224), transforms.ToTensor(), normalize]
    expected = network(transforms.Compose(steps)(photo[1])[None]).detach()
    np.testing.assert_allclose(features(photo[0], file), expected, atol=1e-4)


def test_the_format_from_before_torch_1_6_is_refused_until_converted(narrow, photo, tmp_path):
    old, new = tmp_path / "old.pth", tmp_path / "new.pth"
    torch.save(narrow_resnet().state_dict(), old, _use_new_zipfile_serialization=False)
    with pytest.raises(ValueError, match=r"old\.pth.* before PyTorch 1\.6"):
        features(photo[0], old)
    torch.save(torch.load(old, "cpu", weights_only=False), new)
    assert len(features(photo[0], new)) == 1


def numbered(weights):
    """As in ``nn.Sequential(*resnet.children())``."""
    numbers = {name: str(n) for n, (name, _) in enumerate(narrow_resnet().named_children())}
    return {re.sub(r"^\w+", lambda m: numbers[m[0]], k): v for k, v in weights.items()}


WRAPPINGS = {
    "lightning": lambda w: {"state_dict": prefixed("backbone.", w) | prefixed("head.", HEAD)},
    "compiled": lambda w: prefixed("module.net._orig_mod.", w | prefixed("fc.", HEAD)),
    "any key": lambda w: {"model_state_dict": w, "optimizer": {"state": {0: HEAD}}},
    "moco": lambda w: prefixed("module.encoder_k.", other(w)) | prefixed("module.encoder_q.", w),
    "byol": lambda w: {"target_network": other(w), "online_network": w},
    "lightly": lambda w: (
        prefixed("backbone_momentum.", numbered(other(w))) | prefixed("backbone.", numbered(w))
    ),
    "ema": lambda w: {"model_ema": prefixed("module.", other(w)), "model": w},
    "shared": lambda w: prefixed("net.", w) | prefixed("learner.net.", w),
}


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_the_trained_resnet_is_found_under_any_prefix(wrapping, narrow, tmp_path):
    weights = narrow_resnet().state_dict()
    torch.save(WRAPPINGS[wrapping](weights), tmp_path / "last.ckpt")
    loaded = load_encoder(tmp_path / "last.ckpt").network.state_dict()
    torch.testing.assert_close(loaded, weights, rtol=0, atol=0)


def test_the_full_size_networks_have_the_published_tensors():
    def shapes(network, head):
        return {k: v.shape for k, v in network.state_dict().items() if not k.startswith(head)}

    with torch.device("meta"):
        for published in (resnet18(), resnet34(), resnet50(), resnet101()):
            ours = checkpoint_layouts.build_resnet(published.state_dict())
            assert shapes(ours, "none") == shapes(published, "fc.")
        vit = checkpoint_layouts.build_vit()
    assert sum(weight.numel() for weight in vit.parameters()) == 85_798_656
    assert (vit.norm.eps, vit.blocks[0].attn.num_heads) == (1e-6, 12)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda w: {"net": prefixed("fc.", HEAD)}, r"neither a ResNet .* are 'net/fc\.weight'"),
        (lambda w: prefixed("net.", w | {"extra": w["bn1.bias"]}), "unexpected: 'extra'$"),
        (lambda w: {"student": w, "teacher": other(w)}, "under 'student/', 'teacher/'"),
        (lambda w: prefixed("source.", w) | prefixed("target.", other(w)), "different encoders"),
        (
            lambda w: prefixed("q.", dict(list(w.items())[1:])) | prefixed("k.", w),
            r"missing: 'conv1\.weight'$",
        ),
        (lambda w: {k: v for k, v in w.items() if k != "bn1.bias"}, r"missing: 'bn1\.bias'$"),
        (lambda w: w | {"layer9.weight": torch.ones(1)}, r"unexpected: 'layer9\.weight'$"),
        (lambda w: w | {"conv1.weight": torch.ones(64, 3, 3, 3)}, r"wrong shape: 'conv1\.weight'$"),
        (lambda w: w | {"bn1.bias": w["bn1.bias"] / 0}, r"not finite: 'bn1\.bias'$"),
        (lambda w: {"epoch": 1}, "Its tensors are none"),
        (lambda w: nn.Linear(1, 1), r"holds a torch\.nn\.modules\.linear\.Linear"),
    ],
)
def test_weights_are_never_left_random(change, message, narrow, tmp_path):
    torch.save(change(narrow_resnet().state_dict()), tmp_path / "a.pth")
    with pytest.raises(ValueError, match=message):
        load_encoder(tmp_path / "a.pth")


def test_a_checkpoints_code_is_not_run(tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    torch.save({"model": HEAD, "extra": Touch()}, tmp_path / "a.pth")
    with pytest.raises(ValueError, match="objects are never loaded"):
        load_encoder(tmp_path / "a.pth")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["a.pth", "a.safetensors"])
def test_a_damaged_checkpoint_is_named(name, tmp_path):
    (tmp_path / name).write_text("<html>Access denied</html>")
    with pytest.raises(ValueError, match=f"{name}: .*damaged"):
        load_encoder(tmp_path / name)


def test_a_papers_checkpoint_is_fetched_once_by_name(narrow, tmp_path, monkeypatch):
    def unreachable(url, path):
        raise URLError("no route")

    def serve(url, path):
        torch.save(LAYOUTS["simclr-resnet50"](narrow_resnet().state_dict()), path)

    monkeypatch.setattr(torch.hub, "get_dir", lambda: tmp_path)
    monkeypatch.setattr(downloads, "download_url_to_file", unreachable)
    with pytest.raises(OSError, match=r"swav_in1k.*save it as .*checkpoints/swav-resnet50\.pth"):
        load_encoder("swav-resnet50")
    for download in (serve, unreachable):
        monkeypatch.setattr(downloads, "download_url_to_file", download)
        assert load_encoder("swav-resnet50").framing.size == 224


def test_an_unknown_encoder_is_explained(tmp_path):
    for name in ("resnet5O", tmp_path / "gone" / "a.pth"):
        with pytest.raises(ValueError, match="is not a run, a checkpoint file, barlow-resnet50"):
            load_encoder(name)
    with pytest.raises(ValueError, match="is not a run: it has no checkpoint"):
        load_encoder(tmp_path)


def without(tensor, folder):
    weights = {k: v.clone() for k, v in load_file(folder / "model.safetensors").items()}
    del weights[tensor]
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    return folder


@pytest.mark.parametrize("name", ["test_resnet", "test_vit"])
def test_a_timm_model_gives_timms_features(name, photo, tmp_path):
    network = timm.create_model(name).eval()
    save_file(network.state_dict(), tmp_path / "model.safetensors")
    description = {"architecture": name, "pretrained_cfg": network.pretrained_cfg}
    (tmp_path / "config.json").write_text(json.dumps(description))
    recipe = timm.data.create_transform(**timm.data.resolve_model_data_config(network))
    expected = network.forward_head(
        network.forward_features(recipe(photo[1])[None]), pre_logits=True
    )
    np.testing.assert_allclose(features(photo[0], tmp_path), expected.detach(), atol=1e-4)
    assert features(photo[0], tmp_path, size=64).shape == expected.shape
    first = next(iter(network.state_dict()))
    with pytest.raises(ValueError, match=f"Missing key.*{first}"):
        load_encoder(without(first, tmp_path))
