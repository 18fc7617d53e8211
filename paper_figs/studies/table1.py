"""Table 1."""

from functools import partial

from eigendecay.paper_figs.studies._shared.tables import rows, table

__all__ = ["FIGURES", "rows"]

FIGURES = {"table1_few_labels": partial(table, "Learning from few labels", ("top1", "top5"))}
