"""Where `cfx tweak` writes its answers, and in which form."""

import sys
from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from cfx_core.errors import InputError, require_choice
from cfx_core.export import to_csv, to_csv_file, to_excel
from cfx_core.tables.reader import split_sheet
from cfx_core.tabular import (
    Batch,
    Bundle,
    GroupComparison,
    Result,
    Tweak,
    deciding_traits,
    effort_curve,
    report,
    traits_in_words,
    wording,
    working_values,
)
from cfx_core.whole_files import require_unused, require_writable, write_whole


def check_outputs(options: Namespace) -> None:
    """Refuse the files that `options` name for output, if one could not or must not be written."""
    if options.output:
        endings = (
            (".csv", ".xlsx") if options.curve or options.details else (".csv", ".xlsx", ".html")
        )
        require_choice("kind of output", options.output.suffix.lower(), endings)
    given = filter(None, (options.records, options.train, options.rules, options.model))
    taken = [Path(split_sheet(str(path))[0]) for path in given]
    for path in filter(None, (options.output, options.save)):
        require_writable(path)
        # A saved model may be saved again in place, with new rules.
        is_resaved = path is options.save and path.suffix == ".cfx"
        if not is_resaved:
            require_unused(path, taken)
        taken.append(path)


def write_answers(
    bundle: Bundle, batch: Batch, options: Namespace, groups: GroupComparison | None = None
) -> None:
    """Write the answers to the file in `--output`, or else print them as CSV.

    Args:
        bundle: The model.
        batch: The answers.
        options: The parsed command line.
        groups: The comparison that was asked for, if any.
    """
    suffix = options.output.suffix.lower() if options.output else ".csv"
    details = partial(_details, bundle) if options.details else None
    if suffix == ".html":
        write_whole(options.output, _page(bundle, batch, groups))
    elif suffix == ".xlsx" and not options.curve:
        write_whole(options.output, report.workbook(batch, bundle, groups=groups, details=details))
    else:
        table = _curves(bundle, batch) if options.curve else batch.table(details)
        table = report.marked(table, bundle.is_synthetic)
        if options.output is None:
            sys.stdout.buffer.write(to_csv(table).encode())
        else:
            data = to_csv_file(table) if suffix == ".csv" else to_excel({"Answers": table})
            write_whole(options.output, data)


def _page(bundle: Bundle, batch: Batch, groups: GroupComparison | None) -> bytes:
    """The report or, for a single record with at most one answer, its printable page."""
    result = batch.results[0]
    if len(batch.results) > 1 or isinstance(result, InputError) or len(result.tweaks) > 1:
        return report.html_report(batch, bundle, groups=groups)
    holds = next(iter(batch.holds), None)
    return report.printable_page(bundle, result, batch.names[0], holds)


def _curves(bundle: Bundle, batch: Batch) -> pd.DataFrame:
    curves = {
        row: effort_curve(bundle.explainer, result)
        for row, result in enumerate(batch.results, 1)
        if isinstance(result, Result)
    }
    return pd.concat(curves, names=["row"]).reset_index("row") if curves else pd.DataFrame()


def _details(bundle: Bundle, result: Result, tweak: Tweak) -> dict[str, Any]:
    explainer = bundle.explainer
    values = working_values(explainer, result, tweak)
    features = [feature for feature in explainer.features if feature.name in values]
    return {
        "also_works": "; ".join(
            f"{each.label}: {wording.values_words(each, values[each.name])}" for each in features
        ),
        "typicality": explainer.typicality(tweak.record, result.target),
        "deciding_traits": traits_in_words(deciding_traits(explainer, result), bundle.outcome),
    }
