"""What `cfx tweak` says on standard error: about the model first, and then about the answers."""

import shlex

from cfx_core.commands.progress import note
from cfx_core.errors import InputError
from cfx_core.status import Status
from cfx_core.tabular import (
    Batch,
    Bundle,
    GroupComparison,
    Result,
    deciding_traits,
    rules_to_relax,
    traits_in_words,
    wording,
)
from cfx_core.text import counted, joined

_MOST_TO_DIAGNOSE = 5
_MOST_FEATURES = 6
_FEW_RECORDS = 20  # which get a note each on their traits; for more there is --details


def note_model(bundle: Bundle) -> None:
    """Describe the model, and each proposed rule in force with the option that undoes it."""
    note(f"Model: {bundle.in_words}")
    for name, reason in bundle.left_out.items():
        note(f"Left out '{name}': {reason}.")
    for name, members in bundle.schema.groups.items():
        note(f"'{name}' is one feature of {len(members)} one-hot columns.")
    for each in bundle.suggestions:
        if each.is_in(bundle.rules, bundle.schema):
            note(f"Proposed rule: {each.words}: {each.reason} (--undo {shlex.quote(each.key)})")


def note_answers(bundle: Bundle, batch: Batch, groups: GroupComparison | None) -> int:
    """Say what the table of answers does not.

    Args:
        bundle: The model.
        batch: The answers.
        groups: The comparison that was asked for, if any.

    Returns:
        The exit code: 1 if a row could not be read.
    """
    named = [(batch.names[at], result) for at, result in enumerate(batch.results)]
    answered = [(name, each) for name, each in named if isinstance(each, Result)]
    if fell_back := sum(each.fell_back for _, each in answered):
        note(f"The learnt method found nothing for {fell_back:,} of the rows: search took over.")
    if late := sum(each.timed_out for _, each in answered):
        note(f"The time limit ended the search for {counted(late, 'record')}: answers may vary.")
    if len(used := batch.recurring().head(_MOST_FEATURES)):
        features = joined([f"{label} ({count:,})" for label, count in used.items()])
        note(f"The answers change {features}. If one cannot be changed, --lock it.")
    if far := sum(bool(each.outliers) for _, each in answered):
        note(f"Far outside the training data: {counted(far, 'record')} (see far_outside).")
    if len(answered) <= _FEW_RECORDS:
        for name, result in answered:
            traits = traits_in_words(deciding_traits(bundle.explainer, result), bundle.outcome)
            for sentence in filter(None, (wording.sturdy_words(result), traits)):
                note(f"{name}: {sentence}")
    _note_ways_out(bundle, answered)
    if groups is not None:
        note(groups.sentence)
        note(groups.in_words().to_string(index=False))
    errors = [(name, each) for name, each in named if isinstance(each, InputError)]
    for name, error in errors:
        note(f"{name}: {error}")
    return 1 if errors else 0


def _note_ways_out(bundle: Bundle, answered: list[tuple[str, Result]]) -> None:
    stuck = [
        (name, each)
        for name, each in answered
        if each.status is Status.IMPOSSIBLE
        or (each.status is Status.NOT_FOUND and each.is_finished)
    ]
    for name, result in stuck[:_MOST_TO_DIAGNOSE]:
        ways = [each.words for each in rules_to_relax(bundle.explainer, result)[:3]]
        way_out = f"To get an answer, {'; or '.join(ways)}." if ways else "No rule is the cause."
        note(f"{name}: {wording.status_words(result.status, result.question)}. {way_out}")
