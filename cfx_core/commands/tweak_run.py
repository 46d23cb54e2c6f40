"""Runs `cfx tweak`. Its options are in tweak.py, so that `--help` need not import the engine."""

import io
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from cfx_core import guards
from cfx_core.commands.progress import note, show_progress
from cfx_core.commands.tweak_notes import note_answers, note_model
from cfx_core.commands.tweak_output import check_outputs, write_answers
from cfx_core.errors import InputError, listing, require_choice
from cfx_core.jobs import Job
from cfx_core.tables import parse_number, read_table, reader_notes
from cfx_core.tables.spelling import match_names
from cfx_core.tabular import (
    Batch,
    BatchInterrupted,
    Bundle,
    Question,
    adopt,
    compare_groups,
    explain_batch,
    find_column,
    group_column,
    is_bundle,
    load_bundle,
    load_model,
    rules_table,
    save_bundle,
    train,
    usual_target,
    wording,
)


def tweak(options: Namespace) -> int:
    """Explain each record of a file, and write the answers.

    Args:
        options: The parsed command line.

    Returns:
        The exit code: 1 if a row could not be read, though the others are still answered.
    """
    check_outputs(options)
    bundle = _with_rules(_without_undone(_bundle(options), options.undo), options)
    note_model(bundle)
    records = _read(options.records, partial(read_table, like=bundle.features))
    asked = _question(bundle, options)
    question = bundle.explainer.checked(asked)
    hint = "" if options.want else " (choose with --want)"
    note(f"Wanted: {wording.aim(question, bundle.outcome)}{hint}")
    if options.by:
        group_column(bundle.explainer, records, options.by)  # refused now, not after the work
    try:
        batch = _explain(bundle, records, question, options)
    except BatchInterrupted as stop:
        if stop.batch.results:
            write_answers(bundle, stop.batch, options)
            note(f"Only the first {len(stop.batch.results):,} of {len(records):,} rows were done.")
        raise
    if options.save:
        save_bundle(bundle.with_question(replace(asked, target=question.target)), options.save)
    groups = compare_groups(batch, options.by) if options.by else None
    write_answers(bundle, batch, options, groups)
    return note_answers(bundle, batch, groups)


def _explain(
    bundle: Bundle, records: pd.DataFrame, question: Question, options: Namespace
) -> Batch:
    """The answers with their holds counts, for which the model is retrained in the meantime."""
    explainer, jobs = bundle.explainer, options.jobs or 1
    explain = partial(explain_batch, explainer, records, n_jobs=jobs, progress=show_progress)
    if options.no_holds or options.curve:
        return explain(**vars(question))
    retraining = Job(explainer.refit)
    try:
        batch = explain(**vars(question))
        try:
            return batch.with_holds(show_progress)
        except InputError as error:
            note(f"The answers were not tested on retrained models. {error}")
            return batch
        except KeyboardInterrupt:
            raise BatchInterrupted(batch) from None
    finally:
        retraining.cancel()


def _question(bundle: Bundle, options: Namespace) -> Question:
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
        "sturdy": options.sturdy or None,
    }
    chosen = {name: value for name, value in given.items() if value is not None}
    return replace(bundle.question, **chosen)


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
        choices = {"as_number": options.as_number, "keep": options.keep}
        return train(table, options.target, options.kind, progress=show_progress, **choices)
    if options.as_number or options.keep:
        raise InputError("--as-number and --keep are for training: leave them out with --model.")
    data = guards.read_bytes(options.model, guards.MODEL_FILE)
    if is_bundle(data):
        if options.train or options.target:
            raise InputError("A .cfx file brings its own table: leave out --train and --target.")
        return load_bundle(io.BytesIO(data))
    model = load_model(io.BytesIO(data))
    if options.train is None:
        raise InputError("This model needs the table that it was trained on: give --train TABLE.")
    return adopt(model, _read(options.train), options.target, model_file=data)


def _without_undone(bundle: Bundle, keys: list[str]) -> Bundle:
    proposed = {each.key: each for each in bundle.suggestions}
    rules, schema = bundle.rules, bundle.schema
    for key in proposed if "all" in keys else keys:
        require_choice("proposed rule", key, [*proposed, "all"])
        rules, schema = proposed[key].undo(rules, schema)
    return replace(bundle, rules=rules, schema=schema) if keys else bundle


def _with_rules(bundle: Bundle, options: Namespace) -> Bundle:
    schema, rules = bundle.schema, bundle.rules
    codes = [find_column(bundle.features, name) for name in options.category]
    schema = replace(schema, categories=[*schema.categories, *codes]) if codes else schema
    if options.no_one_hot:
        schema = replace(schema, one_hot={})
    if options.rules:
        features = bundle.with_schema(schema).explainer.features
        table = _read(options.rules, partial(rules_table.read_rules, features=features))
        if options.train:  # the rules so far are proposals, which stay where the file is silent
            proposed = rules_table.to_table(features, rules, schema)
            table = pd.concat([proposed.drop(index=table.index), table]).loc[proposed.index]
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
