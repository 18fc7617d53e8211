"""``eigendecay pretrain``."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from eigendecay.cli.destinations import PNG, Formats, Overwrite, claim, figure_files, write_figure
from eigendecay.cli.images import Device, Root, Source
from eigendecay.cli.output import JsonFlag, assignments, note, print_json, print_table


def pretrain(
    data: Source,
    method: Annotated[
        str | None,
        Option(
            help="barlow (default), simclr, vicreg, moco, simsiam, byol, supcon, triplet or"
            " supervised."
        ),
    ] = None,
    encoder: Annotated[
        str | None,
        Option(
            help="small (default), whitened, mlp, resnet18, resnet50, or timm/NAME for any timm"
            " architecture with untrained weights."
        ),
    ] = None,
    epochs: Annotated[int | None, Option(help="Passes over the images (default 10).")] = None,
    batch_size: Annotated[int | None, Option(help="Images a step, in all (default 256).")] = None,
    lr: Annotated[float | None, Option(help="Peak learning rate.")] = None,
    rho: Annotated[float | None, Option(help="Barlow Twins' off-diagonal weight (0.01).")] = None,
    beta: Annotated[
        float | None, Option(help="Steer the features' standardised spectrum to this exponent.")
    ] = None,
    projector_depth: Annotated[int | None, Option(help="Linear layers (default 2).")] = None,
    projector_width: Annotated[int | None, Option(help="Their width (default 1024).")] = None,
    size: Annotated[int | None, Option(help="Side of a view in pixels.")] = None,
    limit: Annotated[int | None, Option(help="Train on at most this many images.")] = None,
    seed: Annotated[int | None, Option(help="Seed of every random choice (default 0).")] = None,
    device: Device = None,
    preset: Annotated[
        str | None,
        Option(help="fast, paper-barlow, paper-simclr, paper-supervised or paper-barlow-stl10."),
    ] = None,
    config: Annotated[
        Path | None, Option(help="A TOML file of settings. Flags override it.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        Option(
            "--set",
            metavar="NAME=VALUE",
            help="Any other setting, with a TOML value or a bare word. Repeatable.",
        ),
    ] = None,
    missing_label: Annotated[
        list[str] | None,
        Option(
            metavar="VALUE",
            help="A label or subfolder that marks unlabelled images. Repeatable. By default"
            " those are nan, N/A, unlabeled and the like; '' makes every label a class.",
        ),
    ] = None,
    root: Root = Path("data"),
    out: Annotated[
        Path | None, Option(help="Run folder (default runs/DATA-METHOD-ENCODER).")
    ] = None,
    formats: Formats = PNG,
    overwrite: Overwrite = False,
    as_json: JsonFlag = False,
) -> None:
    """Train an encoder. Run the same command again to resume.

    A preset is applied first, then the --config file, then the other options. The run's folder
    gets the checkpoint and history.png. --overwrite is for that figure: a run is never replaced.

    The JSON has run, epochs, seconds, loss, nesum, accuracy, untrained_accuracy and collapsed.
    """
    from eigendecay.experiments.config import Config

    flags = {
        **{"method": method, "encoder": encoder, "epochs": epochs, "batch_size": batch_size},
        **{"projector_depth": projector_depth, "projector_width": projector_width, "rho": rho},
        **{"lr": lr, "size": size, "limit": limit, "seed": seed, "device": device, "beta": beta},
    }
    given = {name: value for name, value in flags.items() if value is not None}
    chosen = Config.load(config, preset, assignments("--set", settings) | given)
    name = f"{Path(data).absolute().stem}-{chosen.method}-{chosen.encoder.replace('/', '-')}"
    out = out or Path("runs", name)
    pictures = figure_files(out, "history", formats)
    claim(pictures, [config], overwrite)

    from eigendecay.experiments import training
    from eigendecay.experiments.runtime.distributed import leads

    run = training.pretrain(data, chosen, out, root=root, missing_label=missing_label or None)
    if not leads():
        return
    first, last = run.history[0], run.history[-1]
    note(f"the run is in {out}")
    if as_json:
        print_json(
            {"run": str(out), "epochs": last["epoch"], "seconds": last["seconds"]}
            | {"loss": last.get("loss"), "nesum": last["encoder"]["nesum"]}
            | {"accuracy": last.get("accuracy"), "untrained_accuracy": first.get("accuracy")}
            | {"collapsed": last.get("collapsed", False)}
        )
    else:
        print_history(run.history)

    from eigendecay.paper_figs.history import history_figure

    write_figure(history_figure(run.history, name), pictures)


def print_history(history: list[dict[str, Any]]) -> None:
    """A row for each epoch at which the network was measured."""
    rows = [
        [
            record["epoch"],
            f"{record['loss']:.4g}" if "loss" in record else "",
            f"{record['encoder']['nesum']:.2f}",
            f"{record['projector']['nesum']:.2f}",
            *([f"{record['accuracy']:.1%}"] if "accuracy" in record else []),
        ]
        for record in history
        if "encoder" in record
    ]
    header = ["epoch", "loss", "encoder NESum", "projector NESum", "probe accuracy"]
    print_table(header[: len(rows[0])], rows)
