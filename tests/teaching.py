"""Runs `bandit-envs teach` for a test."""

import contextlib
import os
import re
import socket
import subprocess
import time

from bandit_agents.teaching.classroom import originals


@contextlib.contextmanager
def lesson_server(command, home, number):
    """Yields the address of a lesson, for a student whose home is this folder."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    variables = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
    with subprocess.Popen(
        [*map(str, (*command, "teach", "--port", port)), "--headless"],
        cwd=home,
        env=variables | {"HOME": str(home), "PYTHONUNBUFFERED": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        try:
            addresses = (re.search(r"http://localhost\S+", line) for line in server.stdout)
            address = next(filter(None, addresses))[0]
            while server.poll() is None and not _is_listening(port):  # it is printed a little early
                time.sleep(0.1)
            yield f"{address}&file={originals(number)[0].name}"
        finally:
            server.terminate()
            server.communicate()


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
