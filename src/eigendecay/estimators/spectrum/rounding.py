"""How finely values were rounded, read from the values themselves."""

from dataclasses import dataclass

import numpy as np

from eigendecay.arrays import Array

# Stored bits of the fraction in bfloat16, float16 and float32.
NARROW_FORMATS = (7, 10, 23)


@dataclass
class Rounding:
    """The longest binary fraction among the values seen, and whether all are integers.

    >>> rounding = Rounding()
    >>> rounding.see(np.array([3.0, 1.125]))
    >>> rounding
    Rounding(bits=3, whole=False)
    """

    bits: int = 0
    whole: bool = True

    @property
    def is_narrow(self) -> bool:
        """Whether the values were rounded to 32 bits or fewer, even if they were widened since.

        Integers count as exact.
        """
        return self.bits in NARROW_FORMATS and not self.whole

    @property
    def epsilon(self) -> float:
        """The relative spacing of the format that they were rounded to."""
        return 2.0 ** -(self.bits if self.is_narrow else 52)

    def see(self, values: Array) -> None:
        """Nothing is read once the values' own format can add no more."""
        floating = values.dtype.kind == "f"
        if floating and not self.whole and self.bits >= np.finfo(values.dtype).nmant:
            return
        dtype = "float32" if fits_single(values) else "float64"
        wide: Array = values.astype(dtype, copy=False)
        fraction = np.finfo(dtype).nmant
        used = int(np.bitwise_or.reduce(wide.view(f"u{wide.itemsize}"), axis=None)) | 1 << fraction
        self.bits = max(self.bits, fraction + 1 - (used & -used).bit_length())
        self.whole = self.whole and (not floating or np.array_equal(wide, np.rint(wide)))


def fits_single(values: Array) -> bool:
    """Whether float32 holds every value of this type exactly."""
    return bool(np.can_cast(values.dtype, np.float32))
