"""A predicted and an observed learning curve, as a result stores them."""

from typing import Any

from eigendecay.arrays import FloatArray
from eigendecay.sim.ridge import ObservedCurve


def side_by_side(predicted: FloatArray, observed: ObservedCurve) -> dict[str, Any]:
    return {
        "sizes": observed.sizes.tolist(),
        "predicted": predicted.tolist(),
        "observed": observed.error.tolist(),
        "stderr": observed.stderr.tolist(),
    }
