"""The newest versions that pyproject.toml allows, and the libraries that drive our envs."""

import re
import subprocess
import sys

import pytest

from tests.support import ROOT

pytestmark = pytest.mark.slow

#: They reach every library that it names.
TESTS = [
    "tests/bandit_envs/core/test_kernels.py",
    "tests/bandit_envs/drivers/test_options.py",
    "tests/bandit_envs/reservoir",
    "tests/bandit_agents/users_code",
    "tests/bandit_agents/cli",
    "tests/bandit_agents/data",
    "tests/bandit_agents/reports",
    "tests/bandit_agents/learned/test_other_libraries.py",
]
ON_A_CLUSTER = """
from distributed import Client
from bandit_agents import compare

local = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
with Client(n_workers=1, processes=False, **local) as client:
    there = compare("CondorcetDuel", ["btw"], 50, executor=client.get_executor())
assert there.episodes.equals(compare("CondorcetDuel", ["btw"], 50).episodes)
"""


def run(*command):
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def new_python(folder, *requirements):
    """With the project installed. Torch stays at the tested version, since it is so large."""
    run(sys.executable, "-m", "venv", folder)
    torch = re.search(r"^torch==.*", (ROOT / "constraints.txt").read_text(), re.M)[0]
    run(folder / "bin/pip", "install", torch, *requirements)
    return folder / "bin/python"


def test_the_newest_versions_work(tmp_path):
    tools = "pytest", "hypothesis", "mpmath", "sb3-contrib"
    python = new_python(tmp_path, f"{ROOT}[rl,files,dask]", *tools)
    assert " passed" in run(python, "-m", "pytest", "-q", "-p", "no:cacheprovider", *TESTS)
    run(python, "-c", ON_A_CLUSTER)


def test_torchrl_and_jupyter_work_with_every_id(tmp_path):
    code = """
import sys
from IPython.core.formatters import DisplayFormatter
from bandit_agents import compare
from bandit_envs.registry import PROBLEMS, full_id

shown, _ = DisplayFormatter().format(compare("CondorcetDuel", ["btw"], 5).plot())
assert "image/png" in shown and "matplotlib.pyplot" not in sys.modules

from torchrl.envs import GymEnv, check_env_specs

for name in PROBLEMS:
    env = GymEnv(full_id(name))
    check_env_specs(env)
    assert env.rollout(5, break_when_any_done=False)["next", "reward"].shape == (5, 1)
"""
    run(new_python(tmp_path, ROOT, "torchrl", "ipython"), "-c", code)
