"""`cfx ads`: rank a report's ads by what there is to gain, each with its plan."""

import sys
from argparse import ArgumentTypeError, Namespace, _SubParsersAction
from pathlib import Path

from cfx_core.commands.progress import note, show_progress
from cfx_core.errors import InputError, listing
from cfx_core.whole_files import require_unused, require_writable, write_whole

_FORMATS = (".csv", ".xlsx", ".html")


def register(commands: _SubParsersAction) -> None:
    """Add `cfx ads` and its options to `commands`."""
    parser = commands.add_parser(
        "ads",
        help="score a table of ads, and plan how to improve each",
        description="Print a worklist as CSV: the ads with the most to gain come first. What was "
        "learnt from the report's results, and what was left out, goes to standard error.",
    )
    add = parser.add_argument
    add("file", help="a Google Ads, Meta or Taboola report, or any table with a title column")
    add("--outcome", choices=("clicks", "conversions", "dwell time"), help="what to judge ads by")
    add("--pages", type=Path, metavar="ZIP", help="the ads' landing pages")
    add(
        "--column",
        action="append",
        default=[],
        metavar="ROLE=NAME",
        help="correct a guess, as in title=Slogan, or group= for none; may be repeated",
    )
    add("--keep", action="append", default=[], metavar="WORDS", help="words that must stay")
    add("--most-characters", type=_above_zero, metavar="N", help="the limit on a title")
    add("--output", type=_output, metavar="FILE", help="write .csv, .xlsx or .html (a brief)")
    parser.set_defaults(run=run)


def run(options: Namespace) -> int:
    """Run the command with the parsed `options`, and return its exit code."""
    from cfx_core import guards
    from cfx_core.ads.exports.analysis import analyse
    from cfx_core.ads.exports.worklist import make_worklist
    from cfx_core.ads.wording import Wishes
    from cfx_core.export import to_csv, to_csv_file
    from cfx_core.tables.reader import split_sheet

    output: Path | None = options.output
    if output:
        require_writable(output)
        report = Path(split_sheet(options.file)[0])
        require_unused(output, filter(None, (report, options.pages)))
    analysis = analyse(
        options.file,
        columns=_columns(options.column),
        outcome=options.outcome,
        zipped_pages=options.pages and guards.read_bytes(options.pages, guards.UNZIPPED_PAGES),
        progress=show_progress,
    )
    wishes = Wishes(tuple(options.keep), options.most_characters)
    worklist = make_worklist(analysis, wishes, show_progress)
    for sentence in worklist.in_words:
        note(sentence)
    if output is None:
        sys.stdout.buffer.write(to_csv(worklist.table).encode())
    elif output.suffix.lower() == ".xlsx":
        write_whole(output, worklist.to_excel())
    elif output.suffix.lower() == ".html":
        write_whole(output, worklist.to_brief())
    else:
        write_whole(output, to_csv_file(worklist.table))
    return 0


def _columns(corrections: list[str]) -> dict[str, list[str]]:
    from cfx_core.ads.exports.columns import ROLES, SEVERAL

    columns: dict[str, list[str]] = {}
    for correction in corrections:
        role, equals, name = correction.partition("=")
        if role not in ROLES or not equals:
            roles = listing(ROLES, most=len(ROLES))
            raise InputError(f"--column takes ROLE=NAME, not '{correction}'. The roles: {roles}.")
        earlier = columns.get(role, []) if role in SEVERAL else []
        columns[role] = [*earlier, name] if name else []
    return columns


def _above_zero(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise ArgumentTypeError(f"'{text}' is no whole number above 0")
    return int(text)


def _output(text: str) -> Path:
    if Path(text).suffix.lower() not in _FORMATS:
        raise ArgumentTypeError(f"'{text}' must end in one of {', '.join(_FORMATS)}")
    return Path(text)
