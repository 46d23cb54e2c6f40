"""`cfx tweak`: the smallest change for each record of a file, as CSV."""

from argparse import ArgumentParser, Namespace, _SubParsersAction
from pathlib import Path


def register(commands: _SubParsersAction) -> None:
    """Add `cfx tweak` and its options to `commands`."""
    parser = commands.add_parser(
        "tweak",
        help="find the smallest change for each record of a table",
        description="Print, for each record, the smallest change that gives it the wanted "
        "prediction. The easiest fix comes first.",
    )
    parser.add_argument(
        "records", type=Path, metavar="RECORDS", help="a CSV or Excel file, or FILE#SHEET"
    )
    _model_options(parser)
    _question_options(parser)
    output = parser.add_argument_group("output")
    output.add_argument("--output", type=Path, metavar="FILE", help="write .csv, .xlsx or .html")
    output.add_argument(
        "--details", action="store_true", help="add what else works, typicality and deciding traits"
    )
    output.add_argument("--by", metavar="COLUMN", help="compare its groups: who has a way?")
    output.add_argument(
        "--no-holds", action="store_true", help="do not test the answers on retrained models"
    )
    output.add_argument("--curve", action="store_true", help="print cost against probability")
    output.add_argument("--jobs", type=int, default=-1, metavar="N", help="cores (default: all)")
    parser.set_defaults(run=run)


def _model_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("model").add_argument
    add("--train", type=Path, metavar="TABLE", help="the training table")
    add("--target", metavar="COLUMN", help="its outcome column")
    kinds = "forest (default), gbdt, tree, best (of those), logistic, svm or network"
    add("--kind", default="forest", help=f"what to train: {kinds}")
    add("--as-number", action="store_true", help="predict an outcome of few values as an amount")
    add("--keep", action="append", default=[], metavar="COLUMN", help="do not leave it out")
    add(
        "--model",
        type=Path,
        metavar="FILE",
        help="a .cfx, skops, XGBoost, LightGBM or CatBoost file",
    )
    add("--category", action="append", default=[], metavar="COLUMN", help="numbers that are codes")
    add("--no-one-hot", action="store_true", help="let a one-hot group's columns move apart")
    add("--save", type=Path, metavar="FILE", help="save the model, its table and the question")


def _question_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("question").add_argument
    add("--want", metavar="OUTCOME", help="the wanted class, or LOW:HIGH for a number")
    add("--probability", type=float, metavar="P", help="its least probability, from 0 to 1")
    add("--sturdy", action="store_true", help="changes that retrained models accept too")
    add("--undo", action="append", default=[], metavar="RULE", help="drop a proposed rule, or all")
    add("--lock", action="append", default=[], metavar="COLUMN", help="may be repeated")
    add("--rules", type=Path, metavar="FILE", help="a table of rules, as the dashboard saves it")
    add("--max-changes", type=int, metavar="K", help="change at most this many features")
    add("--typical", type=float, metavar="SHARE", help="the least typicality, from 0 to 1")
    add("--no-rounding", action="store_true", help="allow values off their column's step")
    add("--alternatives", type=int, metavar="N", help="answers for each record (default: 1)")
    add(
        "--method",
        help="exact (default if it applies), epsilon, search (else default), rl or generative",
    )
    add("--seed", type=int, metavar="N", help="for training and unproven searches (default: 0)")
    add("--cost", help="effort (default), l1, l2 or count; epsilon takes the talk's five too")
    add("--epsilon", type=float, metavar="E", help="in standard deviations (default: 0.1)")
    add("--time-limit", type=float, metavar="SECONDS", help="for each record (default: 2)")


def run(options: Namespace) -> int:
    """Run the command with the parsed `options`, and return its exit code."""
    from cfx_core.commands.tweak_run import tweak

    return tweak(options)
