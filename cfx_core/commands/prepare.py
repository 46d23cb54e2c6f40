"""`cfx prepare`: compile the searches now, so that the first question is answered at once."""

from argparse import Namespace, _SubParsersAction


def register(commands: _SubParsersAction) -> None:
    """Add `cfx prepare` and its options to `commands`."""
    parser = commands.add_parser("prepare", help="compile the searches ahead of their first use")
    parser.set_defaults(run=run)


def run(options: Namespace) -> int:
    """Run the command with the parsed `options`, and return its exit code."""
    from cfx_core.ads.example import example_model
    from cfx_core.graph.examples import warm_up as warm_up_graphs
    from cfx_core.tabular import examples

    print(
        "Preparing the searches and examples. This happens once and takes about a minute.",
        flush=True,
    )
    examples.warm_up()
    warm_up_graphs()
    example_model()
    return 0
