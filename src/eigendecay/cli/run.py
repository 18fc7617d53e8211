"""``eigendecay run``."""

from pathlib import Path
from typing import Annotated

import typer

from eigendecay.cli.output import assignments, note, print_table


def run(
    study: Annotated[str | None, typer.Argument(help="Leave out to list the studies.")] = None,
    scale: Annotated[str, typer.Option(help="smoke, cpu or paper.")] = "cpu",
    root: Annotated[Path, typer.Option(help="Folder of the image sets.")] = Path("data"),
    out: Annotated[Path, typer.Option(help="Folder for the result and its runs.")] = Path("out"),
    cluster: Annotated[
        str | None, typer.Option(help="local or slurm: give each run a process of its own.")
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Runs at once. Alone, it means --cluster local.")
    ] = None,
    submit: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="For submitit, such as slurm_partition=gpu."),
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

    sender = None
    if cluster or jobs or submit:
        from eigendecay.experiments.sweeps.cluster import Cluster

        usual = {"gpus_per_node": 1} if (cluster, scale) == ("slurm", "paper") else {}
        sender = Cluster(cluster or "local", jobs, {**usual, **assignments("--submit", submit)})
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
