"""Exact linear regions of ReLU networks on a plane."""

from eigendecay.sim.regions.network import Network
from eigendecay.sim.regions.partitions import MAX_REGIONS, Partition, partition, stream
from eigendecay.sim.regions.walk import TOLERANCE

__all__ = ["MAX_REGIONS", "TOLERANCE", "Network", "Partition", "partition", "stream"]
