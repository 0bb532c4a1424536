"""docs/other-stacks.md: its examples run, and what it warns of does happen."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT

pytestmark = pytest.mark.slow

PAGE = (ROOT / "docs" / "other-stacks.md").read_text("utf-8")
EXAMPLES = re.findall(r"^```python\n(.*?)^```", PAGE, re.M | re.S)


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    folder = tmp_path_factory.mktemp("libraries")
    pinned = Path(__file__).parent / "other-stacks.txt"
    options = "--quiet", "--no-deps", "--no-compile", "--target", folder, "--requirement", pinned
    subprocess.run([sys.executable, "-m", "pip", "install", *options], check=True)
    return folder


@pytest.fixture
def run(libraries, tmp_path):
    def run(code):
        (tmp_path / "example.py").write_text(code, "utf-8")
        paths = os.pathsep.join(filter(None, [str(libraries), os.environ.get("PYTHONPATH")]))
        return subprocess.run(
            [sys.executable, "example.py"],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": paths, "MINARI_DATASETS_PATH": str(tmp_path / "data")},
            capture_output=True,
            text=True,
            timeout=600,
        )

    return run


@pytest.mark.parametrize("number", range(len(EXAMPLES)))
def test_an_example_runs(number, run):
    done = run(EXAMPLES[number])
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("marker", "advice", "instead", "error"),
    [
        ("spawn", "bandit_envs:", "", "NamespaceNotFound"),
        ("torchrl", '"Disabled"', '"NextStep"', "auto-reset mode must be"),
        ("SameKeys", "step_data_callback=SameKeys, ", "", "best_arm"),
    ],
)
def test_an_example_fails_without_the_pages_advice(marker, advice, instead, error, run):
    (example,) = (example for example in EXAMPLES if marker in example)
    done = run(example.replace(advice, instead))
    assert done.returncode != 0
    assert error in done.stderr
    assert "AssertionError" not in done.stderr
