"""The model file: a NumPy ``.npz`` of plain arrays and a JSON header. Nothing is pickled."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from eigendecay.arrays import Array
from eigendecay.estimators.classifier.fitting import Fitted
from eigendecay.estimators.classifier.graph import Votes
from eigendecay.estimators.classifier.novelty import Novelty
from eigendecay.estimators.selection import Candidate, Selection
from eigendecay.files.atomic import atomic
from eigendecay.files.errors import naming, parsing
from eigendecay.files.formats.arrays import read_npz

FORMAT = "eigendecay-classifier"
VERSION = 2
KIND = "an eigendecay model"
SETTINGS = ("beta", "class_weight", "loss", "propagate", "ridge")


@dataclass(frozen=True)
class Stored:
    """What the file holds. ``params`` are the classifier's constructor's."""

    params: dict[str, Any]
    classes: Array
    feature_names: Array | None
    fitted: Fitted
    encoder: dict[str, Any] | None


def write_model(path: Path, model: Stored) -> None:
    fitted, params = model.fitted, dict(model.params)
    if isinstance(params["class_weight"], Mapping):  # JSON's keys would all become strings.
        params["class_weight"] = list(params["class_weight"].items())
    header = {"format": FORMAT, "version": VERSION, "params": params}
    header |= {"base_rank": fitted.base_rank, "selection": asdict(fitted.selection)}
    header |= {"encoder": model.encoder, "novelty": fitted.novelty is not None}
    arrays: dict[str, Any] = {"coef": fitted.coef, "intercept": fitted.intercept}
    arrays["eigenvalues"] = fitted.eigenvalues
    if fitted.class_shares is not None:
        arrays["class_shares"] = fitted.class_shares
    if model.classes.dtype == object:
        header["classes"] = model.classes.tolist()
    else:
        arrays["classes"] = model.classes
    if model.feature_names is not None:
        header["feature_names"] = model.feature_names.tolist()
    for prefix, part in ("graph", fitted.votes), ("novelty", fitted.novelty):
        if part is not None:
            arrays |= {f"{prefix}_{name}": value for name, value in vars(part).items()}
    text = json.dumps(header, default=np.generic.item)
    with atomic(path) as scratch, scratch.open("wb") as file:
        np.savez(file, header=np.frombuffer(text.encode(), np.uint8), **arrays)


def read_model(path: Path) -> Stored:
    """The stored model. Anything amiss in the file is reported as damage."""
    path.stat()  # A missing file is not a damaged one.
    with naming(path):
        arrays = read_npz(path)
        header = _header(arrays)
        with parsing(KIND):
            if header["version"] == 1:
                _upgrade(header)
            listed, names = header.get("classes"), header.get("feature_names")
            classes = arrays["classes"] if listed is None else np.array(listed, object)
            (count,), (width,) = classes.shape, arrays["eigenvalues"].shape
            params = {name: header["params"][name] for name in SETTINGS}
            if isinstance(params["class_weight"], list):
                params["class_weight"] = dict(params["class_weight"])
            return Stored(
                params,
                classes,
                None if names is None else np.array(names, object).reshape(width),
                _fitted(header, arrays, count, width),
                None if header["encoder"] is None else {**header["encoder"]},
            )


def _header(arrays: dict[str, Array]) -> dict[str, Any]:
    with parsing(KIND):
        header: dict[str, Any] = json.loads(arrays["header"].tobytes())
        if header["format"] != FORMAT:
            raise ValueError(f"its format is {header['format']!r}")
        newer = header["version"] > VERSION
    if newer:
        raise ValueError(
            f"its format is version {header['version']}, and this release reads up to "
            f"{VERSION}: upgrade eigendecay"
        )
    return header


def _upgrade(header: dict[str, Any]) -> None:
    """Give a header of version 1 the entries that version 2 added."""
    header |= {"encoder": None, "novelty": False}
    header["params"]["class_weight"] = None
    header["selection"] |= {"accuracy_interval": None, "outcomes": [], "graph_gain": None}


def _fitted(header: dict[str, Any], arrays: dict[str, Array], classes: int, width: int) -> Fitted:
    def checked(name: str, *shape: int) -> Array:
        if arrays[name].shape != shape or not np.isfinite(arrays[name]).all():
            raise ValueError(f"{name} is not a finite array of shape {shape}")
        return arrays[name]

    selection, votes = _selection(header["selection"] | {"class_count": classes}), None
    if selection.graph_share:
        nodes, rank = arrays["graph_points"].shape
        votes = Votes(
            checked("graph_mean", width),
            checked("graph_lens", width, rank),
            checked("graph_points", nodes, rank),
            checked("graph_balance", nodes),
            checked("graph_logits", nodes, classes),
        )
    novelty = None
    if header["novelty"]:
        novelty = Novelty(
            checked("novelty_mean", width),
            checked("novelty_scaling", width),
            checked("novelty_directions", classes, arrays["novelty_directions"].shape[1], width),
            checked("novelty_limits", 2),
        )
    outputs = 1 if classes == 2 else classes
    coef, intercept = checked("coef", outputs, width), checked("intercept", outputs)
    eigenvalues = checked("eigenvalues", width)
    shares = checked("class_shares", classes) if "class_shares" in arrays else None
    rank = header["base_rank"]
    return Fitted(coef, intercept, votes, eigenvalues, rank, selection, novelty, shares)


def _selection(record: dict[str, Any]) -> Selection:
    for key in ("chosen", "candidates"):
        record[key] = tuple(Candidate(**fields) for fields in record[key])
    if not record["chosen"]:
        raise ValueError("it has no chosen setting")
    record["shares"] = tuple(record["shares"])
    if record["accuracy_interval"] is not None:
        low, high = record["accuracy_interval"]
        record["accuracy_interval"] = low, high
    record["outcomes"] = tuple((truth, found) for truth, found in record["outcomes"])
    return Selection(**record)
