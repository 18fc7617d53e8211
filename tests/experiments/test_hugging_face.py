import numpy as np
import pytest
import torch
import transformers as hf
from PIL import Image
from safetensors.torch import load_file, save_file
from torch import nn

from eigendecay import PMP
from eigendecay.experiments.data.arrays import from_arrays
from eigendecay.experiments.data.sources import load_images
from eigendecay.experiments.embedding import embed, features
from eigendecay.experiments.embedding.recorded import features_as_recorded
from eigendecay.experiments.pmp_encoder import PMPEncoder
from eigendecay.experiments.pretrained import load_encoder
from eigendecay.experiments.pretrained.processors import ProcessorEncoder, with_processor
from eigendecay.files.embeddings import read_embeddings
from pictures import stripes, write_folder

PHOTOS = [stripes(3, 74)[0][2, :50], stripes(3, 91)[0][0, :, :45]]
SIZES = {
    "hidden_size": 12,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "intermediate_size": 8,
}
VIT = SIZES | {"image_size": 32, "patch_size": 8}
TOWERS = {"text_config": SIZES | {"vocab_size": 9}, "vision_config": VIT}
SQUARE = {"height": 32, "width": 32}
CROP = {"size": {"shortest_edge": 40}, "crop_size": SQUARE}


@pytest.fixture
def photos(tmp_path):
    return load_images(write_folder(tmp_path / "photos", PHOTOS, ["a.png", "b.png"]))


def each_photo(processor):
    return [processor(Image.fromarray(photo), return_tensors="pt") for photo in PHOTOS]


class Pixels(nn.Module):
    def forward(self, pixel_values, **_):
        return pixel_values.flatten(1)


@pytest.mark.parametrize(
    ("name", "settings", "in_batches"),
    [
        ("Bit", CROP, True),
        ("MobileViT", CROP, True),
        ("Levit", {"size": {"shortest_edge": 32}, "crop_size": SQUARE}, True),
        ("EfficientNet", {"size": SQUARE, "resample": 3, "image_std": [0.4, 0.5, 0.6]}, True),
        ("ConvNext", {"size": {"shortest_edge": 32}, "crop_pct": 0.7}, True),
        ("ConvNext", {"size": {"shortest_edge": 384}, "crop_pct": 0.7}, True),
        ("PoolFormer", {"size": {"shortest_edge": 32}, "crop_size": SQUARE}, True),
        ("DeiT", {"size": {"height": 43, "width": 43}, "crop_size": SQUARE}, True),
        ("ViT", {"size": SQUARE, "do_rescale": False, "do_normalize": False}, True),
        ("ViT", {"size": {"height": 32, "width": 16}}, False),
        ("EfficientNet", {"size": SQUARE, "resample": 0, "rescale_offset": True}, False),
        ("MobileViT", {"size": {"shortest_edge": 24}, "crop_size": SQUARE}, False),
        ("Donut", {"size": SQUARE}, False),
    ],
)
def test_a_model_gets_its_processors_pixels(name, settings, in_batches, photos, tmp_path):
    getattr(hf, f"{name}ImageProcessor")(**settings).save_pretrained(tmp_path)
    processor = hf.AutoImageProcessor.from_pretrained(tmp_path)
    encoder = with_processor(Pixels(), processor, None)
    assert isinstance(encoder, ProcessorEncoder) != in_batches
    expected = np.concatenate([Pixels()(**inputs) for inputs in each_photo(processor)])
    from_memory = np.concatenate([features(from_arrays([photo]), encoder) for photo in PHOTOS])
    for found in (features(photos, encoder), from_memory):
        np.testing.assert_allclose(found, expected, atol=0.02 * np.ptp(expected))
        assert np.abs(found - expected).mean() < 1e-3 * np.ptp(expected)


def dinov2():
    model = hf.Dinov2Model(hf.Dinov2Config(**VIT))
    return model, hf.BitImageProcessor(**CROP), lambda x: model(**x).pooler_output


def vit():
    model = hf.ViTForImageClassification(hf.ViTConfig(**VIT))
    return model, hf.ViTImageProcessor(size=32), lambda x: model.vit(**x).last_hidden_state[:, 0]


def mae():
    model = hf.ViTMAEModel(hf.ViTMAEConfig(**VIT))

    def unmasked(x):
        model.config.mask_ratio = 0.0
        return model(**x).last_hidden_state[:, 0]

    return model, hf.ViTImageProcessor(size=32), unmasked


def resnet():
    model = hf.ResNetModel(hf.ResNetConfig(embedding_size=4, hidden_sizes=[8], depths=[1]))
    processor = hf.ConvNextImageProcessor(size={"shortest_edge": 28}, crop_pct=0.875)
    return model, processor, lambda x: model(**x).pooler_output.flatten(1)


def clip():
    model = hf.CLIPModel(hf.CLIPConfig(**TOWERS, projection_dim=5))
    return (
        model,
        hf.CLIPImageProcessor(**CROP),
        lambda x: model.visual_projection(model.vision_model(**x).pooler_output),
    )


def clip_vision():
    model = hf.CLIPVisionModelWithProjection(hf.CLIPVisionConfig(**VIT, projection_dim=5))
    return model, hf.CLIPImageProcessor(**CROP), lambda x: model(**x).image_embeds


def naflex():
    model = hf.Siglip2Model(hf.Siglip2Config(**TOWERS))
    return (
        model,
        hf.Siglip2ImageProcessor(patch_size=8, max_num_patches=20),
        lambda x: model(**x, input_ids=torch.tensor([[1]])).vision_model_output.pooler_output,
    )


def yolos():
    model = hf.YolosModel(hf.YolosConfig(**SIZES, image_size=[32, 32], num_detection_tokens=2))
    processor = hf.YolosImageProcessor(size={"shortest_edge": 32, "longest_edge": 64})
    return model, processor, lambda x: model(x["pixel_values"]).last_hidden_state[:, 0]


def saved(make, folder):
    torch.manual_seed(0)
    model, processor, reference = make()
    model.eval().save_pretrained(folder)
    processor.save_pretrained(folder)
    processor = hf.AutoImageProcessor.from_pretrained(folder)
    return torch.cat([reference(inputs) for inputs in each_photo(processor)]).detach()


@pytest.mark.parametrize("make", [dinov2, vit, mae, resnet, clip, clip_vision, naflex, yolos])
def test_a_model_gives_its_own_features(make, photos, tmp_path):
    expected = saved(make, tmp_path)
    np.testing.assert_allclose(features(photos, tmp_path), expected, atol=5e-3)
    resized = features(photos, tmp_path, size=48)
    assert resized.shape == expected.shape
    assert not np.allclose(resized, expected, atol=1e-4)


@pytest.mark.parametrize("size", [None, 48])
@pytest.mark.parametrize("make", [vit, naflex, yolos])
def test_a_record_is_enough_to_repeat_the_features(make, size, photos, tmp_path):
    saved(make, tmp_path)
    embed(photos, tmp_path, tmp_path / "a.npz", size=size)
    data = read_embeddings(tmp_path / "a.npz")
    X, _ = features_as_recorded(data.encoder, str(tmp_path), photos.folder, None, "cpu")
    np.testing.assert_allclose(X, data.X, atol=1e-5)
    assert tmp_path.parent.name not in str(data.encoder)


def test_an_encoder_that_calls_its_processor_works_wherever_another_does(photos, tmp_path):
    expected = saved(naflex, tmp_path)
    encoder = load_encoder(tmp_path)
    tensor = torch.tensor(PHOTOS[0]).permute(2, 0, 1)[None] / 255
    np.testing.assert_allclose(encoder(tensor).detach(), expected[:1], atol=1e-5)
    pmp = PMP().fit(features(photos, encoder, copies=30))
    embed(photos, PMPEncoder(encoder, pmp), tmp_path / "a.npz")
    np.testing.assert_allclose(
        np.load(tmp_path / "a.npz")["X"], pmp.transform(expected.numpy()), atol=1e-2
    )


@pytest.mark.parametrize("make", [dinov2, vit])
@pytest.mark.parametrize(
    ("replacement", "message"), [(None, "lack the tensors"), (torch.ones(5), "wrong shape:")]
)
def test_no_weight_is_left_random(make, replacement, message, tmp_path):
    saved(make, tmp_path)
    weights = {k: v.clone() for k, v in load_file(tmp_path / "model.safetensors").items()}
    (name,) = (name for name in weights if name.endswith("layernorm.bias"))
    kept = {k: v for k, v in (weights | {name: replacement}).items() if v is not None}
    save_file(kept, tmp_path / "model.safetensors", {"format": "pt"})
    with pytest.raises(ValueError, match=rf"{message} '(vit\.?)?layernorm\.bias'$"):
        load_encoder(tmp_path)


def test_a_size_that_a_model_cannot_take_is_explained(tmp_path):
    saved(vit, tmp_path)
    with pytest.raises(ValueError, match="cannot embed an image of size 4"):
        load_encoder(tmp_path, 4)
