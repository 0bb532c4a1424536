"""A run's folder: what the run is, each finished block, and the reports. None of it is pickled."""

import json
import zipfile
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from bandit_agents.evaluation.recorder import Block
from bandit_agents.reports.results import Results
from bandit_agents.writing import to_json, whole_file, write_csv, write_figure
from bandit_envs.core.kernels.fingerprint import fingerprint
from bandit_envs.errors import InputError

FORMAT = 1
_REPORTS = (
    "summary.csv",
    "episodes.csv",
    "differences.csv",
    "curves.csv",
    "shares.csv",
    "plot.png",
)


class Store:
    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder)
        self._key = ""
        if self.folder.is_file():
            raise InputError(f"{self.folder} is a file, but results need a folder.")

    def read_run(self, name: str = "run.json") -> dict[str, Any] | None:
        path = self.folder / name
        if not path.exists():
            return None
        try:
            run = json.loads(path.read_bytes())
            is_newer = run["format"] > FORMAT
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{path} is not the record of a bandit-envs run.") from None
        if is_newer:
            raise InputError(f"{path} was written by a newer bandit-envs. Upgrade to read it.")
        return run

    def check(self, run: dict[str, Any], name: str = "run.json") -> dict[str, Any] | None:
        """Refuse a folder that holds another run, or files that this one would overwrite."""
        stored = self.read_run(name)
        if stored is None:
            for report in (*_REPORTS, "run.json", "sweep.json"):
                if (self.folder / report).exists():
                    raise InputError(
                        f"{self.folder} already has a {report} that is not this run's."
                    )
            return None
        differing = [
            key for key, value in json.loads(to_json(run)).items() if stored.get(key) != value
        ]
        if differing:
            what = ", ".join(
                key.replace("agent_digests", "agents' code, options or weights")
                for key in differing
            )
            raise InputError(
                f"{self.folder} holds a different run (other {what}). Choose another folder."
            )
        return stored

    def claim(self, run: dict[str, Any], notes: dict[str, Any], name: str = "run.json") -> None:
        """Take the folder for this run, unless it already is."""
        if self.check(run, name) is None:
            key = fingerprint(to_json(run))[:10]
            with whole_file(self.folder / name) as file:
                file.write(to_json({"format": FORMAT, "key": key, **run, **notes}).encode())
        self._key = (self.check(run, name) or {})["key"]

    def read_blocks(self, keys: Iterable[tuple[int, int]]) -> dict[tuple[int, int], Block]:
        """Those that are finished. A damaged one is played again."""
        blocks = {}
        for key in keys:
            try:
                with (
                    self._path(key).open("rb") as file,
                    np.load(file, allow_pickle=False) as arrays,
                ):
                    blocks[key] = Block(**arrays)
            except (FileNotFoundError, zipfile.BadZipFile, EOFError, ValueError):
                continue
        return blocks

    def write_block(self, key: tuple[int, int], block: Block) -> None:
        with whole_file(self._path(key)) as file:
            np.savez(file, **block._asdict())

    def write_reports(self, results: Results) -> None:
        if (self.read_run() or {}).get("key") != self._key:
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

    def load(self) -> Results:
        run = self.read_run()
        if run is None:
            raise InputError(f"{self.folder} holds no run: it has no run.json.")
        self._key = run["key"]
        sizes = enumerate(run["block_sizes"])
        keys = [
            (index, first) for index, size in sizes for first in range(0, run["episodes"], size)
        ]
        blocks = self.read_blocks(keys)
        if len(blocks) < len(keys):
            raise InputError(
                f"The run in {self.folder} has {len(blocks)} of its {len(keys)} blocks. "
                "Repeat its command to finish it."
            )
        return Results(run, blocks)

    def _path(self, key: tuple[int, int]) -> Path:
        # The run's key keeps apart two runs that claim an empty folder at the same moment.
        return self.folder / "blocks" / f"{self._key}-{key[0]}-{key[1]}.npz"


def load_results(folder: str | PathLike[str]) -> Results:
    """The results that `compare(out=folder)` or `--out` saved."""
    return Store(folder).load()
