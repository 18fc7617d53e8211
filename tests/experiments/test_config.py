import subprocess
import sys
from dataclasses import asdict

import numpy as np
import pytest

from eigendecay.experiments.config import PRESETS, VIEWS, Config, Views


def test_flags_override_the_file_which_overrides_its_preset(tmp_path):
    file = tmp_path / "run.toml"
    file.write_text(
        'preset = "paper-simclr"\nepochs = 7\nlr = 1\n[views]\nblur = 0.5\n', "utf-8-sig"
    )
    config = Config.load(file, flags={"epochs": 3})
    assert (config.temperature, config.lr, config.epochs) == (0.5, 1, 3)
    assert config.views == Views(blur=0.5)


def test_the_papers_barlow_twins_is_appendix_c():
    c = Config.load(preset="paper-barlow")
    assert (c.encoder, c.epochs, c.batch_size, c.projector_width) == ("resnet18", 100, 256, 1024)
    assert (c.optimizer, c.lr, c.momentum, c.weight_decay, c.rho) == ("sgd", 0.25, 0.9, 4e-4, 0.01)
    assert [c.lr_at(step, 100, c.lr) for step in (0, 50)] == pytest.approx([0.25, 0.125])


def test_stl10_is_always_blurred_and_never_normalised():
    c = Config.load(preset="paper-barlow-stl10")
    assert (c.views.blur, c.views.brightness, c.mean, c.std) == (1, 0.8, (0, 0, 0), (1, 1, 1))


@pytest.mark.parametrize("preset", PRESETS)
def test_a_config_survives_being_stored(preset):
    config = Config.load(preset=preset, flags={"views": Views(hue=0.3)})
    assert Config.from_dict(asdict(config)) == config


def test_a_sweep_may_pass_numpy_values():
    assert Config(rho=np.float64(0.5), widths=np.array([3, 4])) == Config(rho=0.5, widths=(3, 4))


def test_the_rate_warms_up_then_falls():
    rates = [Config(warmup=0.1).lr_at(step, 40, 1.0) for step in range(40)]
    assert rates[:5] == [0.25, 0.5, 0.75, 1, 1]
    assert np.all(np.diff(rates[4:]) < 0)
    assert 0 < rates[-1] < 0.01


def test_digits_are_not_flipped_unless_asked():
    assert Config().views_for(channels=1, size=28).flip == 0
    assert Config(views="cifar").views_for(channels=1, size=28) == VIEWS["cifar"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"epoch": 3}, "unknown setting 'epoch': did you mean 'epochs'"),
        ({"epochs": "3"}, "epochs must be of type int"),
        ({"epochs": True}, "epochs must be of type int"),
        ({"lr": float("nan")}, "lr must be of type float"),
        ({"lr": 0}, "lr must be above 0"),
        ({"batch_size": 1}, "batch_size must be at least 2"),
        ({"widths": [8, 0]}, "widths must be at least 1"),
        ({"widths": [8], "encoder": "resnet18"}, "small or mlp"),
        ({"encoder": "vgg"}, "unknown encoder 'vgg': choose from small"),
        ({"encoder": "timm/hf-hub:some/repo"}, "unknown encoder .* timm/NAME"),
        ({"patch_size": 4}, "patch_size is for timm"),
        ({"views": {"hue": 0.7}}, "hue must be at least 0 and at most 0.5"),
        ({"views": {"max_area": 0.05}}, "max_area must be at least 0.08"),
        ({"views": {"blurr": 1}}, "did you mean 'blur'"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        Config.from_dict(settings)


def test_settings_and_histories_are_read_without_torch():
    code = "import sys, eigendecay.experiments.runs; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
