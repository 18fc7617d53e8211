"""``eigendecay run``."""

from pathlib import Path
from typing import Annotated

import typer

from eigendecay.cli.output import note, print_table


def run(
    study: Annotated[str | None, typer.Argument(help="Leave out to list the studies.")] = None,
    scale: Annotated[str, typer.Option(help="smoke, cpu or paper.")] = "cpu",
    data: Annotated[Path, typer.Option(help="Folder of the image sets.")] = Path("data"),
    out: Annotated[Path, typer.Option(help="Folder for the result and its runs.")] = Path("out"),
) -> None:
    """Run a reference experiment and draw its figures."""
    from eigendecay.experiments.study import Workspace, run_study, studies

    if study is None:
        rows = [(name, module.COST, module.SUMMARY) for name, module in studies().items()]
        print_table(["study", "cost at cpu scale", "shows"], rows)
        return

    from eigendecay.paper_figs.draw import draw

    path = out / f"{study}-{scale}.json"
    result = run_study(study, scale, Workspace(data=data, runs=out / "runs"))
    result.save(path)
    print(path)
    for figure in draw(result, out):
        note(f"wrote {figure}")
