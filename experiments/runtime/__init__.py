"""Devices, processes, locks, progress bars and downloads."""
