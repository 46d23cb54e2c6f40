"""`cfx experiments`: run the talk's experiments on the examples, and write the results."""

from argparse import Namespace, _SubParsersAction
from pathlib import Path

from cfx_core.commands.progress import note, show_progress
from cfx_core.errors import require_choice


def register(commands: _SubParsersAction) -> None:
    """Add `cfx experiments` and its options to `commands`."""
    summary = "run the talk's experiments on the examples"
    parser = commands.add_parser(
        "experiments", help=summary, description=f"{summary.capitalize()}."
    )
    parser.set_defaults(run=run)
    parser.add_argument(
        "names",
        nargs="*",
        metavar="EXAMPLE",
        help="ads, diabetes, cancer, tree-cycles, tree-grid or ba-shapes (default: all)",
    )
    parser.add_argument(
        "--most",
        type=int,
        metavar="N",
        help="records or nodes to explain in each (default: 100 records, and every test node)",
    )
    parser.add_argument(
        "--to",
        type=Path,
        required=True,
        metavar="FOLDER",
        help="where each example's folder goes; the dashboard shows those in assets/experiments",
    )


def run(options: Namespace) -> int:
    """Run the command with the parsed `options`, and return its exit code."""
    from cfx_core.experiments.examples import NAMES, run_example

    for name in options.names:
        require_choice("example", name, NAMES)
    options.to.mkdir(parents=True, exist_ok=True)  # a folder that cannot be made fails at once
    for name in options.names or NAMES:
        run_example(name, options.most, show_progress).save(options.to / name)
        note(f"Wrote {options.to / name}")
    return 0
