"""Turns kernels into machine code. This is the only package that extends Numba."""
