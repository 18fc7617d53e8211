"""``eigendecay run``."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eigendecay.cli.output import note, print_table

if TYPE_CHECKING:
    from eigendecay.experiments.cluster import Cluster


def run(
    study: Annotated[str | None, typer.Argument(help="Leave out to list the studies.")] = None,
    scale: Annotated[str, typer.Option(help="smoke, cpu or paper.")] = "cpu",
    root: Annotated[
        Path, typer.Option("--root", "--data", help="Folder of the image sets.")
    ] = Path("data"),
    out: Annotated[Path, typer.Option(help="Folder for the result and its runs.")] = Path("out"),
    cluster: Annotated[
        str | None, typer.Option(help="local or slurm: give each run a process of its own.")
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Runs at once. Alone, it means --cluster local.")
    ] = None,
    submit: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="For submitit, such as slurm_partition=gpu."),
    ] = None,
) -> None:
    """Run a reference experiment and draw its figures. Run it again to resume."""
    from eigendecay.experiments.study import Workspace, load_study, run_study, study_names

    if study is None:
        studies = {name: load_study(name) for name in study_names()}
        rows = [(name, m.SUMMARY, m.COST, m.PAPER_COST) for name, m in studies.items()]
        print_table(["study", "shows", "cost at cpu scale", "work at paper scale"], rows)
        return

    from eigendecay.paper_figs.draw import draw

    sender = _cluster(cluster, jobs, submit or [], scale) if cluster or jobs or submit else None
    path = out / f"{study}-{scale}.json"
    result = run_study(study, scale, Workspace(root.resolve(), (out / "runs").resolve(), sender))
    result.save(path)
    print(path)
    for figure in draw([result], out):
        note(f"wrote {figure}")
    if failed := result.data.get("failed"):
        raise ValueError(
            f"{len(failed)} of the runs failed, and {path} lacks them. Run this again to retry"
            f" only those. The first: {failed[0]['error']}"
        )


def _cluster(kind: str | None, jobs: int | None, submit: list[str], scale: str) -> "Cluster":
    from eigendecay.experiments.cluster import Cluster

    parameters: dict[str, Any] = {"gpus_per_node": 1} if scale == "paper" else {}
    for pair in submit:
        key, equals, text = pair.partition("=")
        if not equals:
            raise ValueError(f"--submit takes KEY=VALUE, got {pair!r}")
        try:
            parameters[key] = json.loads(text)
        except ValueError:
            parameters[key] = text
    return Cluster(kind or "local", jobs, parameters)
