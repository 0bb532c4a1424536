"""Ordinary Python classes whose methods run as compiled code.

A `Kernel` sets numbers, arrays and other kernels as attributes in `__init__`. A `Batch` packs
copies of it into one buffer, and `compiled` turns a method, or a function of kernels, into
machine code that works on that buffer and is cached on disk. Only `native` uses Numba's insides,
and it is imported at the first compilation.
"""

from bandit_envs.core.kernels.batch import Batch, Residence
from bandit_envs.core.kernels.callbacks import Callback, call_back
from bandit_envs.core.kernels.entries import call, compiled, runs_as_python
from bandit_envs.core.kernels.interrupts import interruptible
from bandit_envs.core.kernels.kernel import Kernel, shared
from bandit_envs.core.kernels.marks import IN_PYTHON, helper, outlined, vectorised
from bandit_envs.core.kernels.names import reserve_names
from bandit_envs.core.kernels.views import nth

__all__ = [
    "IN_PYTHON",
    "Batch",
    "Callback",
    "Kernel",
    "Residence",
    "call",
    "call_back",
    "compiled",
    "helper",
    "interruptible",
    "nth",
    "outlined",
    "reserve_names",
    "runs_as_python",
    "shared",
    "vectorised",
]
