"""A Dask cluster as an executor."""

import contextlib
from collections.abc import Iterator
from concurrent.futures import Executor

lazy from distributed import Client

from bandit_envs.errors import InputError, require_extra


@contextlib.contextmanager
def dask_executor(address: str | None) -> Iterator[Executor | None]:
    """The executor of the scheduler at `address`, which reruns a lost worker's jobs; or None."""
    if address is None:
        yield None
        return
    require_extra("dask", "distributed", "Running on a cluster")
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        yield client.get_executor(pure=False)
