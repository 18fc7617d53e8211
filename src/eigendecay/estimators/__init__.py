"""Estimators on users' features."""
