"""NESum against accuracy, on a second data set."""

from eigendecay.paper_figs.studies.fig4 import whiteness

FIGURES = {"fig7_whiteness": whiteness}
