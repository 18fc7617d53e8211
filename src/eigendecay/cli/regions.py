"""``eigendecay regions``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eigendecay.cli.destinations import (
    PNG,
    FigureFolder,
    Formats,
    Overwrite,
    claim,
    figure_files,
    write_figure,
)
from eigendecay.cli.images import Root
from eigendecay.cli.output import (
    JsonFlag,
    Seed,
    note,
    numbers,
    print_json,
    print_table,
)

if TYPE_CHECKING:
    from eigendecay.arrays import Array
    from eigendecay.sim.regions import Network, Partition


def _option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help)


def regions(
    source: Annotated[
        Path,
        typer.Argument(help="A run of the mlp encoder, or weights: .npz, .safetensors or .pt."),
    ],
    data: Annotated[str | None, _option("IMAGES", "For a run: images, as for `pretrain`.")] = None,
    rows: Annotated[
        str | None, _option("I,J,K", "The three images or inputs, counted from 0. Default: random.")
    ] = None,
    inputs: Annotated[
        Path | None, _option("FILE", "For weights: .npy of inputs, as the network takes them.")
    ] = None,
    relu_after: Annotated[
        str | None, _option("LIST", "For weights: the layers that a ReLU follows, such as 1,3.")
    ] = None,
    slope: Annotated[float, typer.Option(help="For weights: a leaky ReLU's slope.")] = 0.0,
    half_width: Annotated[
        float | None,
        _option("FLOAT", "Half the square's side. Default: 1.2 circumradii, or 1 with no plane."),
    ] = None,
    max_regions: Annotated[
        int | None, _option("N", "Stop at more regions than this. Default: 10,000,000.")
    ] = None,
    seed: Seed = 0,
    root: Root = Path("data"),
    out: FigureFolder = Path("out"),
    formats: Formats = PNG,
    overwrite: Overwrite = False,
    as_json: JsonFlag = False,
) -> None:
    """Count and draw a network's linear regions on the plane through three images.

    Writes regions.png.

    The JSON has regions, half_width, widths, rows, area, eccentricity and sides.
    """
    files = figure_files(out, "regions", formats)
    claim(files, [source, inputs], overwrite)

    from eigendecay.sim.regions.partitions import MARGIN, partition
    from eigendecay.theory.plane import plane_through

    if source.is_dir():
        if inputs or relu_after or slope:
            raise ValueError("--inputs, --relu-after and --slope are for a weights file, not a run")
        network, chosen, corners, pictures = _from_run(source, data, root, rows, seed)
    else:
        from eigendecay.sim.regions.weight_files import read_network

        network = read_network(source, (relu_after or "").replace(",", " ").split(), slope)
        if data or (not inputs and (rows or network.inputs != 2)):
            raise ValueError(
                "weights do not say how images were scaled: pass --inputs, an .npy of three or "
                f"more inputs of {network.inputs} values, exactly as the network takes them"
            )
        chosen, corners, pictures = _from_inputs(inputs, rows, seed) if inputs else ([], None, [])

    note(f"ReLUs follow layers of width {', '.join(str(len(b)) for b in network.biases)}")
    plane = None if corners is None else plane_through(*corners)
    if half_width is None:
        half_width = MARGIN * plane.radius if plane else 1.0
    found = partition(
        network.weights,
        network.biases,
        half_width,
        plane=plane,
        slope=network.slopes,
        polygons=True,
        max_regions=max_regions,
    )
    _report(found, {"widths": network.widths, "rows": chosen}, as_json)

    from eigendecay.paper_figs.partition import partition_figure

    marks = dict(zip(map(str, chosen), plane.points, strict=True)) if plane else {}
    write_figure(partition_figure(found, marks, pictures), files)


def _choose(rows: str | None, count: int, seed: int) -> list[int]:
    import numpy as np

    if count < 3:
        raise ValueError(f"a plane needs three images or inputs, but there are {count}")
    if rows is None:
        return sorted(np.random.default_rng(seed).choice(count, 3, replace=False).tolist())
    chosen = numbers("--rows", rows)
    valid = {row for row in chosen if row.is_integer() and 0 <= row < count}
    if not len(chosen) == len(valid) == 3:
        raise ValueError(f"--rows takes three different rows from 0 to {count - 1}, got {rows!r}")
    return [int(row) for row in chosen]


def _from_run(
    folder: Path, data: str | None, root: Path, rows: str | None, seed: int
) -> "tuple[Network, list[int], Array | None, list[Array]]":
    from eigendecay.experiments.runs import Run

    run = Run.load(folder)
    if run.config.encoder != "mlp":
        raise ValueError(
            f"{folder} has the {run.config.encoder} encoder: exact regions need `--encoder mlp`"
        )
    if data is None:
        raise ValueError("pass --data, the images through three of which the plane goes")

    import numpy as np

    from eigendecay.experiments.data.sources import load_images
    from eigendecay.experiments.sequential import from_sequential
    from eigendecay.experiments.studies._shared.region_statistics import inputs_of

    encoder, images = run.encoder(), load_images(data, "train", root)
    chosen = _choose(rows, len(images), seed)
    three = images.take(np.array(chosen))
    pictures = list(three.framed(encoder.framing.size).items)
    return from_sequential(encoder.network), chosen, inputs_of(encoder, three), pictures


def _from_inputs(
    path: Path, rows: str | None, seed: int
) -> "tuple[list[int], Array | None, list[Array]]":
    import numpy as np

    from eigendecay.files.errors import naming
    from eigendecay.files.formats.arrays import read_npy

    with naming(path):
        inputs = np.atleast_2d(read_npy(path)["X"])
    chosen = _choose(rows, len(inputs), seed)
    three = np.array(inputs[chosen])
    # Whatever is shaped as an image is shown as one, with torch's channels moved last.
    shown = np.moveaxis(three, 1, -1) if three.ndim == 4 and three.shape[1] in (1, 3) else three
    is_image = shown.ndim == 3 or (shown.ndim == 4 and shown.shape[3] in (1, 3))
    return chosen, three, list(shown) if is_image else []


def _report(found: "Partition", context: dict[str, Any], as_json: bool) -> None:
    import numpy as np

    def spread(values: "Array") -> dict[str, float]:
        levels = {"min": 0, "5%": 0.05, "median": 0.5, "95%": 0.95, "max": 1}
        taken = np.quantile(values, list(levels.values()), method="nearest")
        return dict(zip(levels, taken.tolist(), strict=True))

    shapes = {"area": spread(found.areas), "eccentricity": spread(found.eccentricity)}
    sides = {k: n for k, n in enumerate(np.bincount(found.sides).tolist()) if n}
    if as_json:
        sizes = {"regions": len(found), "half_width": found.half_width}
        print_json(sizes | context | shapes | {"sides": sides})
        return
    through = f", through rows {', '.join(map(str, context['rows']))}" if context["rows"] else ""
    print(f"{len(found):,} regions in a square of half-width {found.half_width:.4g}{through}\n")
    cells = [[name, *(f"{v:.3g}" for v in values.values())] for name, values in shapes.items()]
    print_table(["", *shapes["area"]], cells)
    print()
    print_table(["sides", *map(str, sides)], [["regions", *(f"{n:,}" for n in sides.values())]])
