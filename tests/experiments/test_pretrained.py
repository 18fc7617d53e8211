import argparse
import json
from pathlib import Path
from urllib.error import URLError

import numpy as np
import pytest
import timm
import torch
import transformers
from PIL import Image
from safetensors.torch import load_file, save_file
from torch import nn
from torchvision import transforms
from torchvision.models.resnet import Bottleneck, ResNet, resnet18, resnet50

from eigendecay.experiments.data.sources import load_images
from eigendecay.experiments.embedding import features
from eigendecay.experiments.pretrained import weight_files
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
    monkeypatch.setattr(weight_files, "build_resnet", lambda _: narrow_resnet())
    monkeypatch.setattr(weight_files, "build_vit", narrow_vit)


@pytest.fixture
def photo(tmp_path):
    torch.manual_seed(0)
    write_folder(tmp_path / "photo", [stripes(3, 74)[0][2, :50]], ["a.png"])
    return load_images(tmp_path / "photo"), Image.open(tmp_path / "photo" / "a.png")


@pytest.mark.parametrize("zipped", [True, False])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_published_layout_gives_its_networks_features(layout, zipped, narrow, photo, tmp_path):
    network = (narrow_vit() if "vit" in layout else narrow_resnet()).eval()
    file = tmp_path / "model.torch"
    torch.save(LAYOUTS[layout](network.state_dict()), file, _use_new_zipfile_serialization=zipped)
    normalize = transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
    steps = [transforms.Resize(256), transforms.CenterCrop(224), transforms.ToTensor(), normalize]
    expected = network(transforms.Compose(steps)(photo[1])[None]).detach()
    np.testing.assert_allclose(features(photo[0], file), expected, atol=1e-4)


def test_the_full_size_networks_have_the_published_tensors():
    def shapes(network, head):
        return {k: v.shape for k, v in network.state_dict().items() if not k.startswith(head)}

    with torch.device("meta"):
        for published in (resnet50(), resnet18()):
            ours = weight_files.build_resnet(published.state_dict())
            assert shapes(ours, "none") == shapes(published, "fc.")
        vit = weight_files.build_vit()
    assert sum(weight.numel() for weight in vit.parameters()) == 85_798_656
    assert (vit.norm.eps, vit.blocks[0].attn.num_heads) == (1e-6, 12)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda w: prefixed("encoder.", w), r"known layout. Its tensors are 'encoder\.conv1\.w"),
        (lambda w: {k: v for k, v in w.items() if k != "bn1.bias"}, r"missing: 'bn1\.bias'$"),
        (lambda w: w | {"layer9.weight": torch.ones(1)}, r"unexpected: 'layer9\.weight'$"),
        (lambda w: w | {"conv1.weight": torch.ones(64, 3, 3, 3)}, r"wrong shape: 'conv1\.weight'$"),
        (lambda w: w | {"bn1.bias": w["bn1.bias"] / 0}, r"not finite: 'bn1\.bias'$"),
        (lambda w: {"weights": w}, "has no weights"),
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
    with pytest.raises(ValueError, match="only tensors are loaded"):
        load_encoder(tmp_path / "a.pth")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["a.pth", "a.safetensors"])
def test_a_damaged_checkpoint_is_named(name, tmp_path):
    (tmp_path / name).write_text("<html>Access denied</html>")
    with pytest.raises(ValueError, match=f"{name}: it is damaged"):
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


SIZES = {
    "hidden_size": 12,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "intermediate_size": 8,
}
VIT = SIZES | {"image_size": 32, "patch_size": 8}
CROP = {"size": {"shortest_edge": 40}, "crop_size": {"height": 32, "width": 32}}


def transformers_model(kind):
    """A model, its processor and its own idea of an image's features."""
    t = transformers
    if kind == "dinov2":
        model = t.Dinov2Model(t.Dinov2Config(**VIT))
        return model, t.BitImageProcessor(**CROP), lambda x: model(x).pooler_output
    if kind == "vit":
        model = t.ViTForImageClassification(t.ViTConfig(**VIT))
        return model, t.ViTImageProcessor(size=32), lambda x: model.vit(x).last_hidden_state[:, 0]
    if kind == "mae":
        model = t.ViTMAEModel(t.ViTMAEConfig(**VIT))

        def unmasked(x):
            model.config.mask_ratio = 0.0
            return model(x).last_hidden_state[:, 0]

        return model, t.ViTImageProcessor(size=32), unmasked
    if kind == "resnet":
        model = t.ResNetModel(t.ResNetConfig(embedding_size=4, hidden_sizes=[8], depths=[1]))
        processor = t.ConvNextImageProcessor(size={"shortest_edge": 28}, crop_pct=0.875)
        return model, processor, lambda x: model(x).pooler_output.flatten(1)
    model = t.CLIPModel(t.CLIPConfig(text_config=SIZES, vision_config=VIT, projection_dim=5))
    return (
        model,
        t.CLIPImageProcessor(**CROP),
        lambda x: model.visual_projection(model.vision_model(x).pooler_output),
    )


@pytest.mark.parametrize("kind", ["dinov2", "vit", "mae", "resnet", "clip"])
def test_a_hugging_face_model_gives_its_own_features(kind, photo, tmp_path):
    model, processor, reference = transformers_model(kind)
    model.eval().save_pretrained(tmp_path)
    processor.save_pretrained(tmp_path)
    expected = reference(processor(photo[1], return_tensors="pt")["pixel_values"]).detach()
    np.testing.assert_allclose(features(photo[0], tmp_path), expected, atol=5e-3)
    assert features(photo[0], tmp_path, size=48).shape == expected.shape
    if kind == "dinov2":
        with pytest.raises(ValueError, match=r"lack the tensors 'layernorm\.bias'$"):
            load_encoder(without("layernorm.bias", tmp_path))
