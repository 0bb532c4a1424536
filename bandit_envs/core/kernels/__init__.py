"""Ordinary Python classes whose methods run as compiled code.

A `Kernel` sets numbers, arrays and other kernels as attributes in `__init__`. A `Batch` packs
copies of it into one buffer, and `compiled` turns a method, or a function of kernels, into
machine code that works on that buffer and is cached on disk.
"""

from bandit_envs.core.kernels.batch import Batch
from bandit_envs.core.kernels.compiler import call, compiled
from bandit_envs.core.kernels.layout import Kernel, shared
from bandit_envs.core.kernels.lowering import helper, nth, outlined, vectorised

__all__ = [
    "Batch",
    "Kernel",
    "call",
    "compiled",
    "helper",
    "nth",
    "outlined",
    "shared",
    "vectorised",
]
