"""Table 4."""

from functools import partial

from eigendecay.paper_figs.studies._shared.tables import rows, table

__all__ = ["FIGURES", "rows"]

FIGURES = {"table4_shift": partial(table, "Shifted test images", ("top1",))}
