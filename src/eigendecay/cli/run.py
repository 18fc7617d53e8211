"""``eigendecay run``."""

from pathlib import Path
from typing import Annotated

import typer

from eigendecay.cli.destinations import (
    PNG_AND_PDF,
    Formats,
    Overwrite,
    claim,
)
from eigendecay.cli.images import Root
from eigendecay.cli.output import assignments, note, print_table
from eigendecay.cli.study_files import drawn_files, result_at, stored_result, write_drawn


def run(
    study: Annotated[
        str | None, typer.Argument(help="A study's name. Without one, the studies are listed.")
    ] = None,
    scale: Annotated[str, typer.Option(help="smoke, cpu or paper.")] = "cpu",
    root: Root = Path("data"),
    out: Annotated[
        Path, typer.Option(metavar="FOLDER", help="Where the result, the figures and runs/ go.")
    ] = Path("out"),
    cluster: Annotated[
        str | None, typer.Option(help="local or slurm: give each run a process of its own.")
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Runs at once. Alone, it means --cluster local.")
    ] = None,
    submit: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUE",
            help="A submitit parameter, such as slurm_partition=gpu. Repeatable.",
        ),
    ] = None,
    formats: Formats = PNG_AND_PDF,
    overwrite: Overwrite = False,
) -> None:
    """Run a reference experiment and draw its figures. Run it again to resume.

    Writes STUDY-SCALE.json and prints its path. A table is also written as CSV.
    """
    from eigendecay.experiments.study import Workspace, load_study, run_study, study_names

    if study is None:
        studies = {name: load_study(name) for name in study_names()}
        rows = [(name, m.SUMMARY, m.COST, m.PAPER_COST) for name, m in studies.items()]
        print_table(["study", "shows", "cost at cpu scale", "work at paper scale"], rows)
        return

    path = result_at(out, study, scale)
    files = drawn_files(out, study, scale, formats)
    claim({path: lambda old: stored_result(old) is not None} | files, [], overwrite)

    sender = None
    if cluster or jobs or submit:
        from eigendecay.experiments.sweeps.cluster import Cluster

        usual = {"gpus_per_node": 1} if (cluster, scale) == ("slurm", "paper") else {}
        sender = Cluster(cluster or "local", jobs, {**usual, **assignments("--submit", submit)})
    result = run_study(study, scale, Workspace(root.resolve(), (out / "runs").resolve(), sender))
    result.save(path)
    print(path)
    for figure in write_drawn([result], out, formats):
        note(f"wrote {figure}")
    if failed := result.data.get("failed"):
        raise ValueError(
            f"{len(failed)} of the runs failed, and {path} lacks them. Run this again to retry"
            f" only those. The first: {failed[0]['error']}"
        )
