"""Problems from outside the package work everywhere that its own do."""

import io
import json
from pathlib import Path

import gymnasium as gym
import pytest

import bandit_envs
from bandit_agents import (
    catalog,
    compare,
    play,
    read_instance,
    register_agent,
    register_profile,
    sweep,
    train,
    watch,
)
from bandit_envs import InputError, make_sb3_vec_env, registry
from tests.bandit_agents.outsider import plugin
from tests.support import assert_cost, python


@pytest.fixture(autouse=True)
def registered():
    tables = registry.PROBLEMS, catalog.AGENTS, catalog.PROFILES, gym.registry
    before = [dict(table) for table in tables]
    bandit_envs.register("Doors-v0", plugin.Doors, "Find two prizes")
    bandit_envs.register("Ladder-v0", plugin.Ladder)
    register_agent("in-order", plugin.InOrder)
    register_profile("Doors", plugin.DoorsProfile)
    yield
    for table, entries in zip(tables, before, strict=True):
        table.clear()
        table.update(entries)


def test_compare_and_sweep_use_its_line_up_and_facts():
    results = compare("Doors")
    assert results.summary.index.tolist() == ["in-order", "random"]
    assert_cost(results.summary.loc["in-order"], 14 / 3)  # the later of two among six
    assert results.summary.accuracy["in-order"] == 1
    assert "Doors (n_doors=6, budget=50)" in repr(results)
    assert "Optimum: 4.666667 doors" in repr(results)
    table = sweep("Doors", {"n_doors": [2, 11]}, ["in-order:first=1"])
    assert table.mean_cost[0] == 2
    assert_cost(table.iloc[1], 8)


def test_a_budget_with_no_delta_ranks_by_accuracy():
    summary = compare("Doors", budget=3).summary
    assert summary.index.tolist() == ["in-order", "random"]
    assert summary.accuracy.is_monotonic_decreasing


def test_every_driver_shows_the_result_that_it_declares():
    env = gym.make("bandit_envs/Doors-v0", n_doors=2)
    envs, sb3 = gym.make_vec(env.spec.id, 1, n_doors=2), make_sb3_vec_env("Doors", 1, 0, n_doors=2)
    env.reset(seed=0), envs.reset(seed=0), sb3.reset()
    for door in range(2):
        info, infos, (sb3_info,) = env.step(door)[4], envs.step([door])[4], sb3.step([door])[3]
    assert set(info) == {"cost", "prizes", "correct"}
    assert sorted(info["prizes"]) == [0, 1]
    assert info["prizes"].tolist() == infos["prizes"][0].tolist() == sb3_info["prizes"].tolist()
    assert "best_arm" not in {*infos, *sb3_info}


def test_train_uses_its_preset():
    model = train("Doors", 0)
    assert (model.gamma, model.num_timesteps) == (0.875, 512)
    assert compare("Doors", [model], 50).summary.accuracy.item() > 0.9


def test_watch_and_play_use_its_text_and_moves(capsys, monkeypatch):
    watch("Doors", frames=2, n_doors=2)
    assert "found 2 in 2" in capsys.readouterr().out
    monkeypatch.setattr("sys.stdin", io.StringIO("A\nz\nb\n"))
    play("Doors", seed=0, n_doors=2)
    out = " ".join(capsys.readouterr().out.split())
    assert "That is not a move. Type a door's letter." in out
    assert "you 2 right in-order 2 right" in out


def test_the_command_lists_reads_and_solves_it(cli, tmp_path):
    (tmp_path / "doors.txt").write_text("red green blue")
    assert read_instance("Doors", tmp_path / "doors.txt") == {"n_doors": 3}
    listed = {problem["id"]: problem["agents"] for problem in json.loads(cli("list", "--json")[1])}
    assert listed["bandit_envs/Doors-v0"] == ["random", "in-order"]
    assert "dts" in listed["bandit_envs/Ladder-v0"]
    assert "in-order" not in listed["bandit_envs/Ladder-v0"]
    data = "--data", tmp_path / "doors.txt"
    assert "Doors (n_doors=3, budget=50)" in cli("compare", "doors", *data, "-a", "in-order")[1]
    assert cli("solve", "Doors", "-s", "n_doors=2")[1] == "optimum: 2.0\n"
    assert "Ladder has no exact solution" in cli("solve", "Ladder")[2]


def test_built_in_agents_play_whatever_offers_what_they_need():
    summary = compare("Ladder", ["dts", "random"], 200).summary
    assert_cost(summary.loc["random"], 300 * 15 / 16)
    assert summary.interval["dts"][1] < 60
    with pytest.raises(InputError, match="not Doors: it needs a problem that offers KnownDuels"):
        compare("Doors", ["dts"])
    with pytest.raises(InputError, match="needs its option b, or a known horizon"):
        compare("Ladder", ["ws-s"])
    with pytest.raises(InputError, match="name of a built-in agent"):
        register_agent("DTS", plugin.InOrder)


@pytest.mark.slow
def test_an_installed_package_registers_through_entry_points(tmp_path):
    (tmp_path / "doors.py").write_text(Path(plugin.__file__).read_text())
    record = tmp_path / "doors-1.0.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: doors\nVersion: 1.0\n")
    (record / "entry_points.txt").write_text(
        "[bandit_envs.problems]\nDoors-v0 = doors:Doors\n"
        "[bandit_envs.agents]\nin-order = doors:InOrder\n"
        "[bandit_envs.profiles]\nDoors = doors:DoorsProfile\n"
    )
    code = """
import sys
import bandit_agents
assert "doors" not in sys.modules
print(bandit_agents.compare("Doors", n_doors=2).summary.mean_cost.idxmin())
"""
    assert python(code, cwd=tmp_path).stdout == "in-order\n"
