import re
import shlex
import subprocess
import sys
import urllib.request

import pytest

from tests.support import ROOT, mostly_slow, python
from tests.teaching import lesson_server

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
#: The rest train, animate or compile much of their own.
QUICK_PAGES = [page for page in PAGES if page.stem in ("README", "comparing")]
#: The page of other libraries has a test of its own, which installs them.
PLAIN_PAGES = [page for page in PAGES if page.stem != "other-stacks"]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize(
    "page",
    mostly_slow([page for page in PLAIN_PAGES if blocks(page, "python")], *QUICK_PAGES),
    ids=lambda page: page.stem,
)
def test_the_manuals_examples_run(page, tmp_path, cli, monkeypatch):
    """The Python blocks run as one module, and then the page's commands in the same folder.

    Importing it also checks that an agent compiles while its own module is still being imported.
    """
    (tmp_path / "example.py").write_text(
        "\n".join(blocks(page, "python")) + "\nprint('done')", "utf-8"
    )
    assert python("import example", cwd=tmp_path).stdout.endswith("done\n")
    monkeypatch.chdir(tmp_path)
    for line in "".join(blocks(page, "console")).splitlines():
        if line.startswith("$ bandit-envs"):
            code, _, errors = cli(*shlex.split(line)[2:])
            assert code == 0, errors


def test_the_manuals_links_lead_somewhere():
    links = [
        (page, link)
        for page in PAGES
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    ]
    assert len(links) > 15
    assert [link for page, link in links if not (page.parent / link).exists()] == []


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_clean_installation_without_extras_runs_the_main_job(source, tmp_path):
    def run(*command):
        return subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True)

    run(sys.executable, "-m", "venv", "env")
    pip, target = tmp_path / "env/bin/pip", f"git+file://{ROOT}"
    if source == "wheel":
        run(pip, "wheel", "--no-deps", ROOT)
        target = next(tmp_path.glob("*.whl"))
        run(pip, "install", "openai-agents")
    run(pip, "install", target)
    done = run(tmp_path / "env/bin/bandit-envs", "compare", "Reservoir")
    assert "232.3860" in done.stdout
    assert "PPO is left out" in done.stderr
    assert "torch" not in run(pip, "list").stdout
    installed = {
        path.parent.name for path in tmp_path.glob("env/lib/*/site-packages/bandit_*/py.typed")
    }
    assert installed == {"bandit_envs", "bandit_agents"}
    if source == "wheel":
        run(
            tmp_path / "env/bin/python",
            "-c",
            "from agents import Runner; from bandit_agents import Agent",
        )
        command = [tmp_path / "env/bin/bandit-envs"]
        with pytest.raises(subprocess.CalledProcessError) as refusal:
            run(*command, "teach", "--folder", "unused")
        assert "needs the 'lessons' extra" in refusal.value.stderr
        run(pip, "install", "--constraint", ROOT / "constraints.txt", "marimo")
        browser = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
        )
        with lesson_server(command, tmp_path, 1) as address, browser.open(address) as page:
            html = page.read().decode()
        assert "When to give up on a coin" in html
        assert "Large enough for a projector" in html  # the style sheet
        run(tmp_path / "env/bin/python", "bandit-lessons/1_giving_up.py")
