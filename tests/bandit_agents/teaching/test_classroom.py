from pathlib import Path

import pytest

from bandit_agents.teaching.classroom import originals


@pytest.fixture
def teach(cli, tmp_path, monkeypatch):
    """Runs the command for a student at home in `tmp_path`. Returns the command that it starts."""
    started = []
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr("os.execv", lambda program, command: started.append(command))

    def run(*arguments):
        code, _, errors = cli("teach", *arguments)
        assert code == 0, errors
        return started.pop()

    return run


def test_edits_last_until_their_lesson_is_reset(teach, tmp_path):
    folder, clean = tmp_path / "bandit-lessons", [path.read_text("utf-8") for path in originals()]
    copies = [folder / path.name for path in originals()]

    def texts():
        return [copy.read_text("utf-8") for copy in copies]

    assert str(folder) in teach()
    assert (len(clean), texts()) == (4, clean)
    for path in (*copies[:2], folder / "notes.py"):
        path.write_text("mine")
    copies[3].unlink()
    teach()
    assert texts() == ["mine", "mine", *clean[2:]]
    teach("--reset", 2)
    assert texts() == ["mine", *clean[1:]]
    teach("--reset")
    assert (texts(), (folder / "notes.py").read_text()) == (clean, "mine")


def test_the_server_is_local_and_gets_the_options(teach, tmp_path):
    command = " ".join(teach("--folder", tmp_path / "ada", "--port", 4321, "--headless"))
    for part in ("--host 127.0.0.1", "--token", "--port 4321", "--headless", str(tmp_path / "ada")):
        assert part in command
    assert not (tmp_path / "bandit-lessons").exists()


def test_bad_input_is_refused_before_anything_is_written(teach, cli, tmp_path):
    (tmp_path / "file").touch()
    for arguments, message in (
        ([2], "goes with --reset"),
        (["--reset", 5], "no lesson 5. Choose from 1 to 4"),
        (["--reset", 0], "no lesson 0"),
        (["--folder", tmp_path / "file"], "is a file"),
        (["--folder", originals()[0].parent], "the package's own lessons"),
    ):
        code, _, errors = cli("teach", *arguments)
        assert (code, message in errors) == (2, True)
    assert list(Path.home().iterdir()) == [tmp_path / "file"]
