"""Dot-product kernels on the uniform sphere, whose eigenfunctions are the spherical harmonics."""

from eigendecay.theory.sphere.spectrum import SphereSpectrum, sphere_spectrum

__all__ = ["SphereSpectrum", "sphere_spectrum"]
