"""Exact linear regions of ReLU networks on a plane. This needs the ``experiments`` extra."""

from eigendecay.sim.regions.network import Network
from eigendecay.sim.regions.partitions import MAX_REGIONS, Partition, partition, stream
from eigendecay.sim.regions.walk import TOLERANCE
from eigendecay.sim.regions.weight_files import read_network

__all__ = [
    "MAX_REGIONS",
    "TOLERANCE",
    "Network",
    "Partition",
    "partition",
    "read_network",
    "stream",
]
