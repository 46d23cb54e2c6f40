"""Runs `cfx tweak`. Its options are in tweak.py, so that `--help` need not import the engine."""

import io
import sys
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from cfx_core import guards
from cfx_core.commands.progress import note, show_progress
from cfx_core.errors import InputError, listing, require_choice
from cfx_core.export import to_csv, to_csv_file
from cfx_core.tables import parse_number, read_table, reader_notes
from cfx_core.tables.reader import split_sheet
from cfx_core.tables.spelling import match_names
from cfx_core.tabular import (
    Batch,
    BatchInterrupted,
    Bundle,
    Question,
    Result,
    Tweak,
    adopt,
    effort_curve,
    explain_batch,
    find_column,
    is_bundle,
    load_bundle,
    load_model,
    report,
    rules_table,
    rules_to_relax,
    save_bundle,
    train,
    usual_target,
    wording,
    working_values,
)
from cfx_core.text import joined
from cfx_core.whole_files import require_writable, write_whole

_MOST_TO_DIAGNOSE = 5


def tweak(options: Namespace) -> int:
    """Explain each record of a file, and write the answers.

    Args:
        options: The parsed command line.

    Returns:
        The exit code: 1 if a row could not be read, though the others are still answered.
    """
    _check_outputs(options)
    bundle = _with_rules(_bundle(options), options)
    note(f"Model: {bundle.in_words}")
    for name, reason in bundle.left_out.items():
        note(f"Left out '{name}': {reason}.")
    for name, members in bundle.schema.groups.items():
        note(f"'{name}' is one feature of {len(members)} one-hot columns.")
    records = _read(options.records, partial(read_table, like=bundle.features))
    question = _question(bundle, records, options)
    try:
        batch = explain_batch(
            bundle.explainer,
            records,
            n_jobs=options.jobs or 1,
            progress=show_progress,
            **vars(question),
        )
    except BatchInterrupted as stop:
        if stop.batch.results:
            _write(bundle, stop.batch, options)
            note(f"Only the first {len(stop.batch.results):,} of {len(records):,} rows were done.")
        raise
    hint = "" if options.want else " (choose with --want)"
    note(f"Wanted: {wording.outcome_words(batch.target, bundle.outcome)}{hint}")
    if options.save:
        save_bundle(bundle.with_question(replace(question, target=batch.target)), options.save)
    _write(bundle, batch, options)
    return _note_failures(bundle, batch)


def _question(bundle: Bundle, records: pd.DataFrame, options: Namespace) -> Question:
    """The question that was saved with the model, but for what the command line says."""
    given = {
        "target": _wanted(bundle, options.want),
        "method": options.method,
        "cost": options.cost,
        "min_probability": options.probability,
        "alternatives": options.alternatives,
        "time_limit": options.time_limit,
        "epsilon": options.epsilon,
        "seed": options.seed,
    }
    chosen = {name: value for name, value in given.items() if value is not None}
    return replace(bundle.question, **chosen)


def _check_outputs(options: Namespace) -> None:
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
        if not is_resaved and any(path.resolve() == other.resolve() for other in taken):
            raise InputError(f"'{path}' is already in use by this command. Write to another file.")
        taken.append(path)


def _read(path: Path, read: Callable[[Path], pd.DataFrame] = read_table) -> pd.DataFrame:
    """Read a table. Errors and notes name the file, as the command reads several."""
    try:
        table = read(path)
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from error
    for remark in reader_notes(table):
        note(f"{path.name}: {remark}")
    return table


def _bundle(options: Namespace) -> Bundle:
    if options.model is None:
        if options.train is None or options.target is None:
            raise InputError("Give --train TABLE and --target COLUMN, or --model FILE.")
        table = _read(options.train)
        return train(table, options.target, options.kind, progress=show_progress)
    data = guards.read_bytes(options.model, guards.MODEL_FILE)
    if is_bundle(data):
        if options.train or options.target:
            raise InputError("A .cfx file brings its own table: leave out --train and --target.")
        return load_bundle(io.BytesIO(data))
    model = load_model(io.BytesIO(data))
    if options.train is None:
        raise InputError("This model needs the table that it was trained on: give --train TABLE.")
    return adopt(model, _read(options.train), options.target, model_file=data)


def _with_rules(bundle: Bundle, options: Namespace) -> Bundle:
    schema, rules = bundle.schema, bundle.rules
    codes = [find_column(bundle.features, name) for name in options.category]
    schema = replace(schema, categories=[*schema.categories, *codes]) if codes else schema
    if options.no_one_hot:
        schema = replace(schema, one_hot={})
    if options.rules:
        features = bundle.with_schema(schema).explainer.features
        table = _read(options.rules, partial(rules_table.read_rules, features=features))
        rules, schema = rules_table.from_table(table, rules, schema)
    spelt = match_names(options.lock, [*bundle.features, *schema.groups])
    given = {"max_changes": options.max_changes, "min_typicality": options.typical}
    rules = replace(
        rules,
        locked=[*rules.locked, *(spelt.get(name, name) for name in options.lock)],
        round_values=rules.round_values and not options.no_rounding,
        **{name: value for name, value in given.items() if value is not None},
    )
    return bundle.with_schema(schema).with_rules(rules)


def _wanted(bundle: Bundle, text: str | None) -> Any:
    classes = bundle.explainer.classes
    if text is None and (usual := usual_target(bundle)) is not None:
        return usual
    if text is None:
        raise InputError(f"Say what is wanted with --want: {listing(classes) or 'LOW:HIGH'}.")
    if classes:
        return text
    low, colon, high = text.partition(":")
    if not colon or any(end.strip() and parse_number(end) is None for end in (low, high)):
        raise InputError(f"Give the wanted range as LOW:HIGH, LOW: or :HIGH, not '{text}'.")
    return parse_number(low), parse_number(high)


def _write(bundle: Bundle, batch: Batch, options: Namespace) -> None:
    suffix = options.output.suffix.lower() if options.output else ".csv"
    if options.curve:
        table = _curves(bundle, batch)
    else:
        table = batch.table(partial(_details, bundle) if options.details else None)
    table = report.marked(table, bundle.is_synthetic)
    if options.output is None:
        sys.stdout.buffer.write(to_csv(table).encode())
    elif suffix == ".html":
        page = report.html_report(batch, bundle.outcome, is_synthetic=bundle.is_synthetic)
        write_whole(options.output, page)
    else:
        is_csv = suffix == ".csv"
        write_whole(options.output, to_csv_file(table) if is_csv else report.workbook(batch, table))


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
    }


def _note_failures(bundle: Bundle, batch: Batch) -> int:
    rows = list(enumerate(batch.results, 1))
    answered = [(row, each) for row, each in rows if isinstance(each, Result)]
    if fell_back := sum(each.fell_back for _, each in answered):
        note(f"The learnt method found nothing for {fell_back:,} of the rows: search took over.")
    stuck = [
        (row, each)
        for row, each in answered
        if each.status == "impossible" or (each.status == "not_found" and each.is_finished)
    ]
    for row, result in stuck[:_MOST_TO_DIAGNOSE]:
        ways = [each.words for each in rules_to_relax(bundle.explainer, result)[:3]]
        way_out = f"To get an answer, {joined(ways, 'or')}." if ways else ""
        verdict = "works" if result.status == "impossible" else "was found"
        note(f"Row {row}: no allowed change {verdict}. {way_out or 'No single rule is the cause.'}")
    errors = [(row, each) for row, each in rows if isinstance(each, InputError)]
    for row, error in errors:
        note(f"Row {row}: {error}")
    return 1 if errors else 0
