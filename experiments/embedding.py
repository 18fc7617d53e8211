"""Features of images under a frozen encoder: in memory, or streamed to an ``.npz``."""

import hashlib
import json
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack
from copy import deepcopy
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from eigendecay.arrays import Array
from eigendecay.experiments.config import VIEWS, choose
from eigendecay.experiments.data.images import Images
from eigendecay.experiments.data.prefetch import read_ahead
from eigendecay.experiments.data.sources import load_images
from eigendecay.experiments.encoders.networks import Encoder
from eigendecay.experiments.pmp_encoder import PMPEncoder
from eigendecay.experiments.pretrained.loading import load_encoder
from eigendecay.experiments.runtime.distributed import (
    barrier,
    first_ahead,
    on_first,
    process_group,
    rank,
    world_size,
)
from eigendecay.experiments.runtime.hardware import autocast, fast_kernels, pick_device, send
from eigendecay.experiments.runtime.locks import exclusive
from eigendecay.experiments.runtime.progress import progress_bar
from eigendecay.experiments.training.batches import cropped
from eigendecay.files.atomic import atomic

FORMAT_VERSION = 1
ROWS_IN_A_PART = 2048
_PIXELS_IN_A_BATCH = {"cpu": 16 * 224**2, "cuda": 256 * 224**2}


class _Frozen:
    """A private copy of an encoder, so that the caller's keeps its mode, device and buffers."""

    def __init__(
        self,
        encoder: str | Path | Encoder | PMPEncoder,
        size: int | None,
        device: torch.device,
        batch_size: int | None,
        precision: str,
        copies: int,
        seed: int,
    ) -> None:
        choose("precision", precision, ("float32", "bfloat16"))
        if copies < 0 or seed < 0 or (batch_size is not None and batch_size < 1):
            raise ValueError("copies and seed must be at least 0, and batch_size at least 1")
        if isinstance(encoder, str | Path):
            own: Encoder | PMPEncoder = load_encoder(encoder, size)
        elif size is None and hasattr(encoder, "framing"):
            own = deepcopy(encoder)
        else:
            raise ValueError("a network must come as an Encoder, whose framing sets the size")
        self.encoder, self.framing, self.device = own.eval().to(device), own.framing, device
        fitting = _PIXELS_IN_A_BATCH[device.type] // self.framing.size**2
        self.batch_size = batch_size or min(max(fitting, 1), 256 if device.type == "cpu" else 1024)
        self.precision, self.copies, self.seed = precision, copies, seed

    def fingerprint(self) -> str:
        settings = self.encoder, self.framing, self.precision, self.copies, self.seed
        digest = hashlib.sha256(repr(settings).encode())
        for tensor in self.encoder.state_dict().values():
            digest.update(tensor.cpu().contiguous().view(-1).view(torch.uint8).numpy().data)
        return digest.hexdigest()

    def _augmented(self, images: Images, rows: Array) -> Iterator[Tensor]:
        def copies_of(row: int) -> Array:
            rng = np.random.default_rng([self.seed, row])
            crops = cropped(images, row, VIEWS["crop-flip"], rng, self.copies, self.framing.size)
            return np.where(rng.random((self.copies, 1, 1, 1)) < 0.5, crops[:, :, ::-1], crops)

        step = max(self.batch_size // self.copies, 1)
        batches = (rows[start : start + step].tolist() for start in range(0, len(rows), step))
        for batch in read_ahead(copies_of, batches):
            yield send(batch.flatten(0, 1), self.device)

    def features(self, images: Images, rows: Array) -> Iterator[Array]:
        """The features of ``images[rows]``, a batch at a time."""
        if self.copies:
            batches = self._augmented(images, rows)
        else:
            batches = images.take(rows).batches(self.framing, self.batch_size, self.device)
        names, done = np.repeat(images.ids[rows], max(self.copies, 1)), 0
        for batch in batches:
            with torch.inference_mode(), autocast(self.device, self.precision):
                X = self.encoder(batch / 255).float().cpu().numpy()
            if X.ndim != 2:
                raise ValueError(f"the encoder must give one vector an image, not shape {X.shape}")
            if not (finite := np.isfinite(X).all(1)).all():
                raise ValueError(
                    f"the features of image {names[done + finite.argmin()]} are not finite"
                )
            done += len(X)
            yield X


def features(
    images: Images,
    encoder: str | Path | Encoder | PMPEncoder,
    *,
    size: int | None = None,
    copies: int = 0,
    seed: int = 0,
    batch_size: int | None = None,
    precision: str = "float32",
    device: str = "auto",
) -> Array:
    """The float32 features (n, dim) of ``images``.

    With ``copies``, each image gives that many consecutive rows instead: of random crops and flips
    of it (He & Ozay, Appendix C.5).
    """
    frozen = _Frozen(encoder, size, pick_device(device), batch_size, precision, copies, seed)
    with fast_kernels(frozen.device):
        return np.concatenate(list(frozen.features(images, np.arange(len(images)))))


def embed(
    data: str | Path | Images,
    encoder: str | Path | Encoder | PMPEncoder,
    out: str | Path,
    *,
    split: str = "train",
    root: str | Path = "data",
    size: int | None = None,
    limit: int | None = None,
    copies: int = 0,
    seed: int = 0,
    batch_size: int | None = None,
    precision: str = "float32",
    device: str = "auto",
    overwrite: bool = False,
    progress: bool = True,
) -> tuple[int, int]:
    """Write ``features`` to the ``.npz`` file ``out`` as ``X``, with ``ids`` and any labels ``y``.

    Parts are saved in ``OUT.partial`` as they are made, each named by a digest of its inputs, so a
    repeated call does only what is missing or has changed. Returns the shape of ``X``.
    """
    out, place = Path(out), pick_device(device)
    scratch = out.with_name(f"{out.name}.partial")
    if out.suffix != ".npz":
        raise ValueError(f"the output's name must end in .npz, got {out}")
    if limit is not None and limit < 1:
        raise ValueError(f"limit must be at least 1, got {limit}")
    with process_group(place), ExitStack() as stack:
        images = (
            data
            if isinstance(data, Images)
            else first_ahead(lambda: load_images(data, split, root))
        )
        frozen = first_ahead(
            lambda: _Frozen(encoder, size, place, batch_size, precision, copies, seed)
        )
        rows, repeats = images.sample_rows(limit), max(copies, 1)
        step = max(ROWS_IN_A_PART // repeats, 1)
        shares = [rows[start : start + step] for start in range(0, len(rows), step)]
        names = on_first(lambda: _part_names(frozen, images, shares))
        stamp = {"format_version": FORMAT_VERSION, "job": _digest(*names)}
        if shape := on_first(lambda: _finished_shape(out, stamp, overwrite)):
            return shape

        on_first(lambda: stack.enter_context(exclusive(scratch / "lock", out)))
        parts = [scratch / f"{name}.npy" for name in names]
        missing = on_first(lambda: [index for index, part in enumerate(parts) if not part.exists()])
        mine = missing[rank() :: world_size()]
        with fast_kernels(place), progress_bar(progress) as bar:
            task = bar.add_task("embedding", total=repeats * sum(len(shares[i]) for i in mine))
            for index in mine:
                blocks = []
                for block in frozen.features(images, shares[index]):
                    blocks.append(block)
                    bar.advance(task, len(block))
                with atomic(parts[index]) as file:
                    np.save(file, np.concatenate(blocks))
        barrier()

        def assemble() -> tuple[int, int]:
            columns = {"y": images.labels, "ids": images.ids}
            extras = {k: np.repeat(v[rows], repeats) for k, v in columns.items() if v is not None}
            if copies:
                extras["copy"] = np.tile(np.arange(copies), len(rows))
            shape = _write(out, parts, extras, stamp)
            stack.close()
            shutil.rmtree(scratch)
            return shape

        return on_first(assemble)


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def _part_names(frozen: _Frozen, images: Images, shares: list[Array]) -> list[str]:
    encoder = frozen.fingerprint()
    return [
        _digest(encoder, rows.tolist(), images.take(rows).fingerprint(dated=True))
        for rows in shares
    ]


def _finished_shape(out: Path, stamp: dict[str, object], overwrite: bool) -> tuple[int, int] | None:
    """The shape of ``X`` if ``out`` holds this very job. Another file there is not to be lost."""
    if not out.exists():
        return None
    if zipfile.is_zipfile(out):
        with zipfile.ZipFile(out) as archive:
            if archive.comment == json.dumps(stamp).encode():
                with archive.open("X.npy") as member:
                    np.lib.format.read_magic(member)
                    rows, dim = np.lib.format.read_array_header_1_0(member)[0]
                return rows, dim
    if not overwrite:
        raise ValueError(f"{out} holds something else: choose another name, or pass --overwrite")
    return None


def _write(
    out: Path, parts: list[Path], extras: dict[str, Array], stamp: dict[str, object]
) -> tuple[int, int]:
    """Join the parts into an ``.npz``, holding one in memory at a time."""
    shape = len(extras["ids"]), np.load(parts[0], mmap_mode="r").shape[1]
    with atomic(out) as file:
        np.savez(file, allow_pickle=False, **extras)
        with zipfile.ZipFile(file, "a") as archive:
            archive.comment = json.dumps(stamp).encode()
            with archive.open("X.npy", "w", force_zip64=True) as member:
                header = {"descr": np.dtype("f4").str, "fortran_order": False, "shape": shape}
                np.lib.format.write_array_header_1_0(member, header)
                for part in parts:
                    member.write(np.load(part).tobytes())
    return shape
