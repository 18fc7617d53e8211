"""What the first release measured is still found and reused.

tests/data/cache-v1 was written by that release. ``fig3/`` is its cache after Figure 3 at smoke
scale. ``names.json`` has the names of its files after all the smoke studies, and a digest of the
names for each study and scale. If a test here fails, users' caches would be orphaned: change the
code or `sweeps/keys.py`, never those files.
"""

import hashlib
import json
import re
import shutil
from dataclasses import field, make_dataclass, replace
from pathlib import Path

import pytest

from eigendecay.experiments.config import Config, Views
from eigendecay.experiments.result import Result
from eigendecay.experiments.runs import Run
from eigendecay.experiments.studies import fig3, fig7, regions
from eigendecay.experiments.study import Workspace, run_study
from eigendecay.experiments.sweeps import cache as caching, jobs
from eigendecay.experiments.sweeps.cache import Cache
from eigendecay.experiments.sweeps.inputs import Downloaded, Source, Trained
from eigendecay.experiments.sweeps.keys import digest, key_repr
from eigendecay.experiments.training.learner import Learner

RELEASED = Path(__file__).parents[1] / "data" / "cache-v1"
NAMES = json.loads((RELEASED / "names.json").read_bytes())


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "data", tmp_path / "runs")


def test_released_measurements_and_encoders_are_reused(workspace, monkeypatch):
    shutil.copytree(RELEASED / "fig3", workspace.runs)
    monkeypatch.delattr(Learner, "step")
    stored = [Result.load(path) for path in workspace.runs.glob("measured/*.json")]
    with monkeypatch.context() as patch:
        patch.delattr(Cache, "run")
        found = run_study("fig3", "smoke", workspace).data
    assert len(found["runs"]) == len(stored) == 2
    assert all(run["epochs"] in [each.data["epochs"] for each in stored] for run in found["runs"])

    shutil.rmtree(workspace.runs / "measured")
    again = run_study("fig3", "smoke", workspace).data
    assert [run["epochs"] for run in again["runs"]] == [run["epochs"] for run in found["runs"]]


# At cpu scale, He & Ozay's studies now train other encoders than the release's.
UNCHANGED = [case for case in NAMES["jobs"] if not re.match("(fig|table|theory).* cpu", case)]


@pytest.mark.parametrize("case", UNCHANGED)
def test_every_job_keeps_its_released_name(case, workspace, monkeypatch):
    class Collected(Exception):
        pass

    def collect(workspace, wanted):
        raise Collected(wanted)

    # The STL-10 preset has been corrected, so it rightly trains other encoders than the release's.
    stl10 = fig7.SCALES["paper"]
    as_released = stl10.net.but(views="imagenet", mean=None, std=None)
    monkeypatch.setitem(fig7.SCALES, "paper", replace(stl10, net=as_released))
    # So does the regions study, whose paper scale has other views and layers now.
    monkeypatch.setitem(regions.SCALES, "paper", replace(regions.SCALES["cpu"], epochs=100))
    monkeypatch.setattr(jobs, "_outcomes", collect)
    with pytest.raises(Collected) as collected:
        run_study(*case.split(), workspace)
    cache = Cache(workspace)
    monkeypatch.setattr(cache, "_fingerprint", lambda name, split: name + split)
    names = [cache.path(job.measure, *job.arguments).name for job in collected.value.args[0]]
    assert hashlib.sha256(" ".join(names).encode()).hexdigest()[:16] == NAMES["jobs"][case]


def test_a_downloaded_encoders_features_keep_their_released_name(workspace, monkeypatch):
    encoder = Run.load(next(RELEASED.glob("fig3/encoders/*"))).encoder()
    monkeypatch.setattr(caching, "load_encoder", lambda *_: encoder)
    net = Downloaded("DINOv2", "facebook/dinov2-small", 112)
    assert len(Cache(workspace).features(net, Source("gratings", "test", 60))) == 60
    assert (workspace.runs / "features/dinov2-small-gratings-test-3b474c8a.npz").exists()


def test_a_later_setting_enters_a_key_only_when_it_changes_what_is_trained(workspace, monkeypatch):
    def extended(base):
        added = [("novel", int, 0), ("hurry", bool, field(default=False, compare=False))]
        return make_dataclass(base.__name__, added, bases=(base,), frozen=True)

    def names(config):
        net = Trained(Source("gratings"), config)
        return cache.run(net).name, digest(key_repr(config), 8), cache.path(fig3.spectra, net).name

    cache = Cache(workspace)
    monkeypatch.setattr(caching, "pretrain", lambda data, config, folder: folder)
    usual = names(Config(views=Views(hue=0.2), widths=(4,), lr=0.5))
    assert usual[:2] == ("gratings-barlow-0-5144f76d", "5a038c48")
    later = extended(Config)(widths=(4,), lr=0.5, views=Views(hue=0.2))
    assert names(later) == names(replace(later, hurry=True, device="cpu")) == usual
    assert not set(names(replace(later, novel=1))) & set(usual)
    views = extended(Views)(hue=0.2)
    assert key_repr(views) == key_repr(later.views) != key_repr(replace(views, novel=1))
