"""The `bandit-envs` command: arguments in, tables out."""

import sys

from bandit_agents.cli.commands import app
from bandit_agents.cli.experiment import experiment
from bandit_agents.cli.teach import teach
from bandit_envs.errors import InputError, MissingExtraError
lazy from bandit_envs.rendering.text import printable

app.command()(teach)
app.add_typer(experiment, name="experiment")


def main(arguments: list[str] | None = None) -> None:
    """Run the command. A user's mistake gets one line, and no traceback."""
    try:
        app(arguments, prog_name="bandit-envs")
    except (InputError, MissingExtraError, OSError, MemoryError) as error:
        message = str(error) or "Out of memory"
        print(f"Error: {printable(message)}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
