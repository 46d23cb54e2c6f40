"""The `cfx` command. Each sub-command's module imports the engine only once it runs."""

import argparse
import sys
from collections.abc import Sequence

from cfx_core.commands import ads, dashboard, experiments, graph, prepare, projects, studies, tweak
from cfx_core.errors import InputError


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command in `arguments`, by default the process's own, and return its exit code."""
    parser = argparse.ArgumentParser(
        prog="cfx",
        description="Find the smallest change that flips a prediction. "
        "With no command, open the dashboard.",
    )
    dashboard.register(parser)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for module in (tweak, graph, ads, projects, studies, experiments, prepare):
        module.register(commands)
    options = parser.parse_args(arguments)
    try:
        return options.run(options)
    except (InputError, OSError) as error:
        print(f"cfx: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("cfx: stopped.", file=sys.stderr)
        return 130
