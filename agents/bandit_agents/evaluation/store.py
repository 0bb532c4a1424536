"""A run's folder: what the run is, each finished block, and the reports. None of it is pickled."""

import json
import secrets
import zipfile
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from bandit_agents.evaluation.migrations import FORMAT, current_block, current_record
from bandit_agents.reports.blocks import Block
from bandit_agents.reports.results import Results
from bandit_agents.writing import to_json, whole_file, write_csv, write_figure
from bandit_envs.errors import InputError

_OUR_FILES = (
    *("run.json", "summary.csv", "episodes.csv", "differences.csv", "curves.csv", "shares.csv"),
    *("plot.png", "sweep.json", "sweep.csv", "score.json", "scores.csv"),
)


class Store:
    """A folder, and the `record` file in it that says which run it holds."""

    def __init__(self, folder: str | PathLike[str], record: str = "run.json") -> None:
        self.folder = Path(folder)
        self.record = self.folder / record
        #: Names the run's blocks. It keeps apart two runs that claim an empty folder at once.
        self._key = ""
        if self.folder.is_file():
            raise InputError(f"{self.folder} is a file, but results need a folder.")

    def read_record(self) -> dict[str, Any] | None:
        """The stored record, in the present format; None if there is none."""
        if not self.record.exists():
            return None
        try:
            stored = json.loads(self.record.read_bytes())
            if stored["format"] <= FORMAT:
                return current_record(stored)
        except ValueError, KeyError, TypeError:
            raise InputError(f"{self.record} is not the record of a bandit-envs run.") from None
        raise InputError(f"{self.record} was written by a newer bandit-envs. Upgrade to read it.")

    def check(self, run: dict[str, Any]) -> dict[str, Any] | None:
        """The stored record, if any. Refuses another run's, and files that this one would overwrite."""
        stored = self.read_record()
        if stored is None:
            in_the_way = [name for name in _OUR_FILES if (self.folder / name).exists()]
            if in_the_way:
                raise InputError(
                    f"{self.folder} already has a {in_the_way[0]} that is not this run's."
                )
            return None
        unrecorded = stored.get("unrecorded", ())
        differing = [
            name.replace("_", " ")
            for name, value in json.loads(to_json(run)).items()
            if name not in unrecorded and stored.get(name) != value
        ]
        if differing:
            raise self.different_run(f"other {', '.join(differing)}")
        return stored

    def different_run(self, evidence: str) -> InputError:
        """The error for a folder that holds another run."""
        return InputError(
            f"{self.folder} holds a different run ({evidence}). Choose another folder."
        )

    def claim(self, run: dict[str, Any], notes: dict[str, Any]) -> None:
        """Take the folder for this run, or bring its record up to date."""
        stored = self.check(run)
        self._key = stored["key"] if stored else secrets.token_hex(5)
        record = to_json({"format": FORMAT, "key": self._key, **run, **notes})
        if json.loads(record) != stored:
            with whole_file(self.record) as file:
                file.write(record.encode())

    def read_blocks(
        self, record: dict[str, Any], keys: Iterable[tuple[int, int]]
    ) -> dict[tuple[int, int], Block]:
        """Those that are finished. A damaged one is played again."""
        blocks = {}
        for key in keys:
            try:
                with (
                    self._path(record["key"], key).open("rb") as file,
                    np.load(file, allow_pickle=False) as arrays,
                ):
                    blocks[key] = current_block(Block(**arrays))
            except FileNotFoundError, zipfile.BadZipFile, EOFError, ValueError:
                continue
        return blocks

    def write_block(self, key: tuple[int, int], block: Block) -> None:
        """Keep a finished block of the claimed run."""
        with whole_file(self._path(self._key, key)) as file:
            np.savez(file, **block._asdict())

    def write_reports(self, results: Results) -> None:
        """Save the tables and the plot of the claimed run."""
        if (self.read_record() or {}).get("key") != self._key:
            raise InputError(f"Another run has taken {self.folder} since this one began.")
        tables = {
            "summary": results.summary,
            "episodes": results.episodes,
            "differences": results.differences(),
        }
        if results.run["checkpoints"]:
            tables["curves"] = results.curves
        if "arms" in results.facts:
            tables["shares"] = results.shares
        for name, table in tables.items():
            write_csv(table, self.folder / f"{name}.csv")
        write_figure(results.plot(), self.folder / "plot.png")

    def _path(self, run_key: str, block: tuple[int, int]) -> Path:
        return self.folder / "blocks" / f"{run_key}-{block[0]}-{block[1]}.npz"


def load_results(folder: str | PathLike[str]) -> Results:
    """Open a finished run.

    Parameters
    ----------
    folder : path
        The `out` of `compare`, or one point's folder within that of `sweep`.

    Returns
    -------
    Results
    """
    store = Store(folder)
    run = store.read_record()
    if run is None:
        raise InputError(f"{folder} holds no run: it has no run.json.")
    sizes = enumerate(run["block_sizes"])
    keys = [(index, first) for index, size in sizes for first in range(0, run["episodes"], size)]
    blocks = store.read_blocks(run, keys)
    if len(blocks) < len(keys):
        raise InputError(
            f"The run in {folder} has {len(blocks)} of its {len(keys)} blocks. "
            "Repeat its command to finish it."
        )
    return Results(run, blocks)
