"""Trains the networks of the agent `learned`, and writes their weights into the package."""

import argparse
import time
from pathlib import Path

import numpy as np

from bandit_agents import shipped
from shipping.courses import COURSES
from shipping.evolution import evolve

parser = argparse.ArgumentParser(prog="scripts/train-shipped", description=__doc__)
parser.add_argument("networks", nargs="*", metavar="NETWORK", help=f"of: {', '.join(COURSES)}")
parser.add_argument("--out", type=Path, default=Path(shipped.__file__).with_name("weights"))
parser.add_argument("--generations", type=int, help="by default, each network's own")
options = parser.parse_args()
if unknown := set(options.networks) - set(COURSES):
    parser.error(f"there is no {', '.join(unknown)}")
options.out.mkdir(parents=True, exist_ok=True)
for name in options.networks or COURSES:
    course, started = COURSES[name], time.process_time()
    if options.generations:
        course = course._replace(generations=options.generations)
    weights = evolve(course, 0, lambda line: print(line, flush=True))
    np.save(options.out / f"{name}.npy", weights, allow_pickle=False)
    print(f"{name} took {time.process_time() - started:.0f} CPU seconds", flush=True)
