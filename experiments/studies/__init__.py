"""One module per study, each with ``SCALES`` and ``run(settings, workspace)``."""
