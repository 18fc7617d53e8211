"""Figures: one function a figure, from measurements to a matplotlib Figure."""
