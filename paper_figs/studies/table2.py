"""Table 2."""

from functools import partial

from eigendecay.paper_figs.studies._shared.tables import rows, table

__all__ = ["FIGURES", "rows"]

FIGURES = {"table2_transfer": partial(table, "Transfer to other images", ("top1", "top5"))}
