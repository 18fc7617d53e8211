"""Principal modes of some rows, from the smaller of their two Gram matrices."""

import numpy as np

from eigendecay.arrays import Array


def thin_svd(rows: Array, tolerance: float, least_top: float = 0.0) -> tuple[Array, Array, Array]:
    """Squared singular values, largest first, with unit ``axes`` in columns and ``rows @ axes``.

    A square is dropped if it is under ``tolerance`` times the top one, or times ``least_top``.

    >>> squares, axes, coordinates = thin_svd(np.array([[0.0, 3.0, 4.0]]), 1e-12)
    >>> squares, axes.T, coordinates
    (array([25.]), array([[0. , 0.6, 0.8]]), array([[5.]]))
    """
    wide = len(rows) < rows.shape[1]
    squares, vectors = np.linalg.eigh(rows @ rows.T if wide else rows.T @ rows)
    kept = np.flatnonzero(squares > tolerance * max(squares[-1], least_top))[::-1]
    squares, vectors = squares[kept], vectors[:, kept]
    if wide:
        return squares, rows.T @ (vectors / np.sqrt(squares)), vectors * np.sqrt(squares)
    return squares, vectors, rows @ vectors
