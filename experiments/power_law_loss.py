"""A penalty that steers the features' standardised spectrum towards a power law.

A batch's own eigenvalues are biased, and it has no more of them than rows. So the principal axes
are tracked over many batches, and each batch only says how much variance lies along each of them.
Nothing is diagonalised: tied eigenvalues do no harm, and the host never waits for the device.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from eigendecay.experiments.feature_batches import checked, without_autocast
from eigendecay.theory.checks import number, whole

# The share of the ranks that is steered. ``fit_power_law`` stops at half, except below rank 40.
STEERED, NARROW = 0.6, 40
# The tracked axes remember about this many rows for each axis.
MEMORY = 4
# Added to each ratio of found to wanted variance, so that a faint axis has a bounded gradient.
FLOOR = 0.3
_JITTER, _TINY = 1e-4, 1e-9


class PowerLawLoss(nn.Module):
    """A penalty on features (rows, dim) whose standardised spectrum is not ``i ** -beta``.

    It is the variance of ``log(eigenvalue_i) + beta log(i)`` over the ranks ``i``, with each decade
    weighing alike, as in ``Spectrum.beta``. Add it to your loss, times a weight. The batch's
    sampling noise keeps it above zero.

    Like batch norm, it keeps running estimates in buffers, which ``eval()`` freezes. So make one
    for each layer that you steer, and call it on every batch. Batches may be narrower than the
    features. Constant features are left out, and the arithmetic is in float32 under autocast too.

    At most ``max_axes`` eigenvalues are steered one by one, and the others by their sum. The cost
    grows as ``dim * max_axes * (rows + max_axes)``.

    >>> penalty = PowerLawLoss(beta=1.0)
    >>> penalty(torch.randn(64, 32)).shape
    torch.Size([])
    """

    variances: Tensor
    axes: Tensor
    eigenvalues: Tensor
    offset: Tensor

    def __init__(self, beta: float, *, max_axes: int = 256) -> None:
        super().__init__()
        self.beta, self.max_axes = number("beta", beta), whole("max_axes", max_axes, 2)
        for name in ("variances", "axes", "eigenvalues"):  # The first batch gives their shapes.
            self.register_buffer(name, torch.empty(0))
        # What ``pretrain`` adds to beta. It is a tensor, so that a CUDA graph follows it.
        self.register_buffer("offset", torch.zeros(()))

    def extra_repr(self) -> str:
        return f"beta={self.beta}"

    def forward(self, features: Tensor) -> Tensor:
        """The penalty on one batch, as a scalar."""
        n, d = checked(features, len(self.variances)).shape
        if n < 2 or d < 2:
            raise ValueError(f"a spectrum needs at least 2 rows and 2 features, got {n} and {d}")
        if (self.offset.device, self.offset.dtype) != (features.device, torch.float32):
            with torch.inference_mode(False):
                self.to(features.device, torch.float32)
        k = min(d, max(NARROW, int(STEERED * d)), self.max_axes)
        rate = min(n / (MEMORY * k), 0.5)
        with without_autocast(features):
            x = _centred(features)
            if not len(self.variances):
                self._start(x, k, rate)
            z, live = self._standardised(x, rate * self.training)
            own, found = _variances_along(z, self.axes.clone())
            wanted, weights = self._target(live, n, k, rate)
            # Features of low rank have no variance to give to the later axes.
            usual = torch.cat([self.eigenvalues, found[k:].detach()]) + _TINY**2
            weights = normalize(weights * usual / (usual + FLOOR * wanted), p=1, dim=0, eps=1e-30)
            if self.training:
                self._track(z, own, rate)
            error = (found / wanted + FLOOR).log()
            return (weights * (error - (weights * error).sum()).square()).sum()

    def _standardised(self, x: Tensor, rate: float) -> tuple[Tensor, Tensor]:
        """Centred ``x`` with equal variances that sum to 1, and how many of its columns vary."""
        with torch.no_grad():
            variances = x.square().mean(0)
            self.variances.lerp_(variances.where(variances.isfinite(), self.variances), rate)
            varies = self.variances > 1e-12 * self.variances.mean()
            scale = self.variances.rsqrt().where(varies, 0)
            live = varies.sum().clamp(min=1)
        z = x * scale
        # The value is 1, and the gradient is that of dividing by the batch's own deviation.
        moved = z.square().mean(0)
        return z * ((1 + (moved - moved.detach())) * live).rsqrt(), live

    def _target(self, live: Tensor, n: int, k: int, rate: float) -> tuple[Tensor, Tensor]:
        """The share of the variance that each axis, then the rest, should show, and its weight."""
        d, aim = len(self.variances), self.beta + self.offset
        rank = torch.arange(1.0, d + 1, device=live.device)
        shares = normalize((rank <= live) * rank**-aim, p=1, dim=0)
        # Axes from few rows are inexact. Each loses variance to the later ones, and gains from the
        # earlier ones that the regression leaves in.
        loses = (1 - shares.cumsum(0)) / (shares + _TINY)
        gains = (rank - 1 - _regressors(n, k)).clamp(min=0)
        rows = n * (2 - rate) / rate
        shares = shares * ((gains - loses).clamp(max=k) * (2 * aim).clamp(max=1) / rows).exp()
        shares = normalize(shares, p=1, dim=0)
        weights = (rank <= live) / rank.clamp(min=10 if d >= NARROW else 1)
        if k == d:
            return shares + _TINY, weights
        # The rest counts for its steered ranks, and for its share: it must not starve a flat law.
        rest = shares[k:].sum(0, keepdim=True)
        weight = weights[k : int(STEERED * d)].sum() + 2 * rest
        return torch.cat([shares[:k], rest]) + _TINY, torch.cat([weights[:k], weight])

    @torch.no_grad()
    def _start(self, x: Tensor, k: int, rate: float) -> None:
        d = x.shape[1]
        random = torch.randn(k, d, generator=torch.Generator().manual_seed(0), device="cpu")
        first = {
            "variances": x.square().mean(0).nan_to_num(0, 0),
            "axes": _orthonormal(random.to(x)),
            "eigenvalues": x.new_full((k,), 1 / d),
        }
        with torch.inference_mode(False):  # Training may follow, and must be able to update them.
            for name, value in first.items():
                setattr(self, name, value.clone())
        z = self._standardised(x, 0)[0]
        for _ in range(10):
            self._track(z, _variances_along(z, self.axes)[0], rate)

    @torch.no_grad()
    def _track(self, z: Tensor, own: Tensor, rate: float) -> None:
        """One step of orthogonal iteration, on a running average of the covariance."""
        eigenvalues = self.eigenvalues.lerp((own * own).sum(0) / _freedom(own), rate)
        kept = (eigenvalues[:, None] + _TINY) * self.axes
        axes = _orthonormal(kept.addmm_((own / _freedom(own)).T, z, beta=1 - rate, alpha=rate))
        finite = axes.sum().isfinite()  # One overflow must not spoil every later batch.
        self.axes.copy_(axes.where(finite, self.axes))
        self.eigenvalues.copy_(eigenvalues.where(finite, self.eigenvalues))

    def _load_from_state_dict(self, state: dict[str, Any], prefix: str, *rest: Any) -> None:
        for name, buffer in list(self.named_buffers()):
            if (stored := state.get(prefix + name, buffer)).shape != buffer.shape:
                setattr(self, name, buffer.new_zeros(stored.shape))
        super()._load_from_state_dict(state, prefix, *rest)


def _centred(features: Tensor) -> Tensor:
    x = features.to(torch.promote_types(features.dtype, torch.float32))
    x = (x - x[0].detach()).float()  # This makes a constant column exactly zero.
    return x - x.mean(0)


def _variances_along(z: Tensor, axes: Tensor) -> tuple[Tensor, Tensor]:
    """Each axis's own part of the rows, and its variance, then that of all other directions.

    The own part is what regression on the earlier axes leaves. An axis that lags the network would
    otherwise show some of a far larger one's variance.
    """
    k, d = axes.shape
    m = _regressors(len(z), k)
    along = z @ axes.T
    columns, earlier = torch.cat([along, z], 1) if k < d else along, along[:, :m]
    with torch.no_grad():
        inverse = _inverse_root(earlier.T)
        slopes = inverse.T @ (inverse @ earlier.T @ columns).triu(1)
    left = columns.addmm(earlier, slopes, alpha=-1)
    squares = left.square().sum(0)
    found = squares[:k] / _freedom(along)
    if k < d:
        rest = (squares[k:].sum() - squares[m:k].sum()).clamp(min=0) / (len(z) - 1 - m)
        found = torch.cat([found, rest[None]])
    return left[:, :k].detach(), found


def _regressors(n: int, k: int) -> int:
    return min((n - 1) // 2, k)


def _freedom(along: Tensor) -> Tensor:
    """Each column's degrees of freedom, after centring and regression."""
    n, k = along.shape
    return n - 1 - torch.arange(float(k), device=along.device).clamp(max=_regressors(n, k))


def _orthonormal(rows: Tensor) -> Tensor:
    return normalize(_inverse_root(rows) @ rows)


def _inverse_root(rows: Tensor) -> Tensor:
    """The lower triangle that carries out Gram-Schmidt on the rows, even on dependent ones."""
    gram = rows @ rows.T
    root = torch.linalg.cholesky_ex(gram + (_JITTER * gram.diagonal() + 1e-30).diag()).L
    identity = torch.eye(len(rows), device=rows.device)
    inverse: Tensor = torch.linalg.solve_triangular(root, identity, upper=False)
    return inverse
