"""Table 3."""

from functools import partial

from eigendecay.paper_figs.studies._shared.tables import rows, table

__all__ = ["FIGURES", "rows"]

FIGURES = {"table3_vit": partial(table, "Few labels on another architecture", ("top1", "top5"))}
