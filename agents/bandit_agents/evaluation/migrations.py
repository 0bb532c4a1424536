"""Brings saved results to the present format, as they are read."""

from typing import Any

import numpy as np

from bandit_agents.reports.blocks import MOST, Block

FORMAT = 2


def current_record(record: dict[str, Any]) -> dict[str, Any]:
    """A run.json or sweep.json of any format. `unrecorded` names what an older one cannot tell."""
    if record["format"] == 1 and "agents" in record:  # a sweep's own record is unchanged
        return record | {
            "wrappers": [name for name, _ in record["wrappers"]],
            "wrapper_options": [options for _, options in record["wrappers"]],
            "options": [{} for _ in record["agents"]],
            "shown_settings": record["settings"],
            "enough_episodes": 1000,
            "unrecorded": ["wrapper_options", "options", "weights"],
        }
    return record


def current_block(block: Block) -> Block:
    """A block of any format. Format 1's curves lack the cubes and the extremes."""
    lacking = MOST + 1 - block.curve.shape[1]
    return block._replace(curve=np.pad(block.curve, ((0, 0), (0, lacking)), constant_values=np.nan))
