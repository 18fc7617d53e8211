"""Scoring an encoder with labels, as He & Ozay's Appendices C.3 to C.6 describe.

These are algorithms only. They know nothing of caches, sweeps or studies.
"""
