"""Prints each section as a Markdown table."""

import argparse
import inspect
import logging
import os
import platform

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ[variable] = "1"

from benchmarks import (  # noqa: E402
    against_peers,
    bandit,
    breadth,
    drivers,
    live,
    players,
    ranking,
    release,
    system,
)
from benchmarks.timing import one_core, print_table  # noqa: E402

SECTIONS = {
    "drivers": drivers.drivers,
    "release": release.against_release,
    "duelpy": against_peers.duelpy,
    "best-arm": against_peers.best_arm,
    "ranking": ranking.against_peers,
    "ranking-files": ranking.from_files,
    "gymnax": against_peers.gymnax,
    "bandit-gymnax": bandit.gymnax,
    "smpybandits": bandit.smpybandits,
    "condorcet-bayes": breadth.condorcet_bayes,
    "experiment": live.experiment,
    "networks": players.networks,
    "recording": players.recording,
    "views": drivers.views,
    "flat": breadth.flat_costs,
    "agents": breadth.agents,
    "families": breadth.families,
    "large": drivers.large,
    "growth": system.growth,
    "training": system.training,
    "commands": system.commands,
    "threads": system.threads,
    "scoring": system.scoring,
}

parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"of: {', '.join(SECTIONS)}")
chosen = parser.parse_args().sections or list(SECTIONS)
if unknown := set(chosen) - set(SECTIONS):
    parser.error(f"no section {', '.join(unknown)}")
logging.getLogger("bandit_envs").setLevel(logging.ERROR)
print(f"Python {platform.python_version()} on {platform.machine()}, {os.cpu_count()} cores")
for name in chosen:
    print(f"\n### {name}\n\n{inspect.getdoc(SECTIONS[name])}\n")
    with one_core(name not in ("threads", "scoring")):
        print_table(SECTIONS[name]())
