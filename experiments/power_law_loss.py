"""A penalty that steers the features' standardised spectrum towards a power law.

A batch's own eigenvalues are biased, and it has no more of them than rows. So the principal axes
are tracked over many batches, and each batch only says how much variance lies along each of them.
Nothing is diagonalised: tied eigenvalues do no harm, and the host never waits for the device.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from eigendecay.experiments.feature_batches import checked
from eigendecay.theory.checks import number

MOST_AXES = 256
# The tracked axes remember about this many rows for each axis.
MEMORY = 4
# Added to each ratio of found to wanted variance, so that a faint axis has a bounded gradient.
FLOOR = 0.3
_JITTER, _TINY = 1e-4, 1e-9


class PowerLawLoss(nn.Module):
    """A penalty on features (rows, dim) whose standardised spectrum is not ``i ** -beta``.

    It is the variance of ``log(eigenvalue_i) + beta log(i)`` over the ranks ``i``, with each decade
    weighing alike, as in ``Spectrum.beta``. Add it to your loss, times a weight.

    Like batch norm, it keeps running estimates in buffers, which ``eval()`` freezes. So make one
    for each layer that you steer, and call it on every batch. Batches may be narrower than the
    features. Constant features are left out, and the arithmetic is in float32 under autocast too.

    >>> penalty = PowerLawLoss(beta=1.0)
    >>> penalty(torch.randn(64, 32)).shape
    torch.Size([])
    """

    variances: Tensor
    axes: Tensor
    eigenvalues: Tensor
    offset: Tensor

    def __init__(self, beta: float) -> None:
        super().__init__()
        self.beta = number("beta", beta)
        for name in ("variances", "axes", "eigenvalues"):  # The first batch gives their shapes.
            self.register_buffer(name, torch.empty(0))
        self.register_buffer("offset", torch.zeros(()))

    def extra_repr(self) -> str:
        return f"beta={self.beta}"

    def forward(self, features: Tensor) -> Tensor:
        """The penalty on one batch, as a scalar."""
        n, d = checked(features, len(self.variances)).shape
        if n < 2 or d < 2:
            raise ValueError(f"a spectrum needs at least 2 rows and 2 features, got {n} and {d}")
        if (self.offset.device, self.offset.dtype) != (features.device, torch.float32):
            self.to(features.device, torch.float32)
        k = min(d, max(40, int(0.6 * d)), MOST_AXES)
        rate = min(n / (MEMORY * k), 0.5)
        with torch.autocast("cpu" if features.is_meta else features.device.type, enabled=False):
            # Measuring from the first row makes a constant column exactly zero.
            x = features.to(torch.promote_types(features.dtype, torch.float32))
            x = (x - x[0].detach()).float()
            x = x - x.mean(0)
            if not len(self.variances):
                self._start(x.detach(), k, rate)
            z, live = self._standardised(x, rate * self.training)
            along = z @ self.axes.clone().T
            own = _own_parts(along)
            found, usual = own.square().sum(0), self.eigenvalues
            if 2 * k < d:  # The fit reaches past the axes, so the rest counts as one more.
                rest = (z.square().sum() - along.square().sum()).clamp(min=0)[None] / (n - 1)
                found, usual = torch.cat([found, rest]), torch.cat([usual, rest.detach()])
            wanted, weights = self._target(live, n, k, rate)
            # Features of low rank have no variance to give to the later axes.
            weights = weights * (usual + _TINY**2) / (usual + _TINY**2 + FLOOR * wanted)
            weights = weights / weights.sum()
            error = (found / wanted + FLOOR).log()
            if self.training:
                self._track(z, own, rate)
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
        """The share of the variance that each axis should show, and its weight in the fit."""
        d, aim = len(self.variances), self.beta + self.offset
        rank = torch.arange(1.0, d + 1, device=live.device)
        shares = normalize((rank <= live) * rank**-aim, p=1, dim=0)
        # Axes from few rows are inexact. Each loses variance to the later ones, and gains from the
        # earlier ones that ``_own_parts`` leaves in.
        loses = (1 - shares.cumsum(0)) / (shares + _TINY)
        gains = (rank - 1 - _regressors(n, k)).clamp(min=0)
        rows = n * (2 - rate) / rate
        shares = shares * ((gains - loses).clamp(max=k) * (2 * aim).clamp(max=1) / rows).exp()
        shares = normalize(shares, p=1, dim=0)
        weights = (rank <= live) / rank.clamp(min=10 if d >= 40 else 1)
        if 2 * k >= d:
            return shares[:k] + _TINY, weights[:k]
        shares = torch.cat([shares[:k], shares[k:].sum(0, keepdim=True)])
        return shares + _TINY, torch.cat([weights[:k], weights[k : d // 2].sum(0, keepdim=True)])

    @torch.no_grad()
    def _start(self, x: Tensor, k: int, rate: float) -> None:
        self.variances = x.square().mean(0).nan_to_num(0, 0)
        z = self._standardised(x, 0)[0]
        random = torch.randn(k, x.shape[1], generator=torch.Generator().manual_seed(0))
        self.axes = _orthonormal(random.to(x))
        self.eigenvalues = x.new_zeros(k) + 1 / x.shape[1]
        for _ in range(10):
            self._track(z, _own_parts(z @ self.axes.T), rate)

    @torch.no_grad()
    def _track(self, z: Tensor, own: Tensor, rate: float) -> None:
        """One step of orthogonal iteration, on a running average of the covariance."""
        eigenvalues = self.eigenvalues.lerp(own.square().sum(0), rate)
        kept = (eigenvalues[:, None] + _TINY) * self.axes
        dof = _freedom(own)
        axes = _orthonormal(kept.addmm_((own * dof.rsqrt()).T, z, beta=1 - rate, alpha=rate))
        finite = axes.sum().isfinite()  # One overflow must not spoil every later batch.
        self.axes.copy_(axes.where(finite, self.axes))
        self.eigenvalues.copy_(eigenvalues.where(finite, self.eigenvalues))

    def _load_from_state_dict(self, state: dict[str, Any], prefix: str, *rest: Any) -> None:
        for name, buffer in list(self.named_buffers()):
            setattr(self, name, buffer.new_zeros(state.get(prefix + name, buffer).shape))
        super()._load_from_state_dict(state, prefix, *rest)


def _regressors(n: int, k: int) -> int:
    return min((n - 1) // 2, k)


def _freedom(along: Tensor) -> Tensor:
    """Each column's degrees of freedom, after centring and regression."""
    n, k = along.shape
    return n - 1 - torch.arange(float(k), device=along.device).clamp(max=_regressors(n, k))


def _own_parts(along: Tensor) -> Tensor:
    """What the earlier columns leave unexplained in each, scaled so that its squares sum to its
    variance. An axis that lags the network would otherwise show a far larger one's variance.
    """
    m = _regressors(*along.shape)
    with torch.no_grad():
        products = along[:, :m].T @ along
        root = _cholesky(products[:, :m])
        whitened = torch.linalg.solve_triangular(root, products, upper=False)
        slopes = torch.linalg.solve_triangular(root.T, whitened.triu(1), upper=True)
    return along.addmm(along[:, :m], slopes, alpha=-1) * _freedom(along).rsqrt()


def _orthonormal(rows: Tensor) -> Tensor:
    """Gram-Schmidt on the rows."""
    rows = normalize(rows)
    return normalize(torch.linalg.solve_triangular(_cholesky(rows @ rows.T), rows, upper=False))


def _cholesky(gram: Tensor) -> Tensor:
    jitter = (_JITTER * gram.diagonal() + _TINY**2).diag()
    root: Tensor = torch.linalg.cholesky_ex(gram + jitter).L
    return root
