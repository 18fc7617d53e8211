"""What each training method is called in figures and results. This module loads no torch."""

# Results store these names, and figures select their runs by them.
_NAMES = {
    "barlow": "Barlow Twins",
    "byol": "BYOL",
    "moco": "MoCo",
    "simclr": "SimCLR",
    "simsiam": "SimSiam",
    "supcon": "SupCon",
    "supervised": "supervised",
    "triplet": "Triplet",
    "vicreg": "VICReg",
}


def method_name(method: str) -> str:
    """The usual spelling of a ``Config.method``. A user's own method keeps its name.

    >>> method_name("simclr"), method_name("mine")
    ('SimCLR', 'mine')
    """
    return _NAMES.get(method, method)
