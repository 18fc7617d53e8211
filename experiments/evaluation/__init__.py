"""Scoring an encoder with labels, as He & Ozay's Appendices C.3 to C.6 describe."""
