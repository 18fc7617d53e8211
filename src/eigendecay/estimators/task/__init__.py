"""The inputs of the learning-curve theory, estimated from labelled rows.

One decomposition of the sample gives its degrees of freedom and its exact leave-one-out error at
every ridge. `population` finds a spectrum and a target that reproduce both, and `leverage` corrects
for rows that are less alike than Gaussian ones.
"""

from eigendecay.estimators.task.record import Task

__all__ = ["Task"]
