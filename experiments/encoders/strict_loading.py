"""Putting stored weights into a network, leaving none of it random."""

from collections.abc import Mapping

from torch import Tensor, nn

from eigendecay.files.errors import some


def load_strictly(network: nn.Module, weights: Mapping[str, Tensor], source: object) -> None:
    """Load ``weights``, or name the tensors that are missing, extra, misshapen or not finite."""
    wanted = network.state_dict()
    # Batch norm's step counter has no effect on features, and older files lack it.
    weights = {k: v for k, v in wanted.items() if k.endswith("num_batches_tracked")} | dict(weights)
    shared = wanted.keys() & weights.keys()
    faults = {
        "missing": wanted.keys() - shared,
        "unexpected": weights.keys() - shared,
        "of the wrong shape": [k for k in shared if weights[k].shape != wanted[k].shape],
        "not finite": [k for k in shared if not weights[k].isfinite().all()],
    }
    if found := [f"{fault}: {some(sorted(names), 4)}" for fault, names in faults.items() if names]:
        raise ValueError(
            f"the weights in {source} do not fit the network. Tensors {'; '.join(found)}"
        )
    network.load_state_dict(weights)
