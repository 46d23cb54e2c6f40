"""Says in plain words what a team's results added to the shipped model."""

import math
from dataclasses import dataclass
from enum import StrEnum

from cfx_core.ads.exports.outcomes import CLICKS, Outcome
from cfx_core.ads.exports.regression import Comparisons
from cfx_core.ads.wording import lift, shipped_model
from cfx_core.text import counted, joined

ENOUGH_GROUPS = 30
_SMALL_EFFECT = 0.10  # a report that would have shown this is not thin
_CLEAR_Z = 2.0
_WHY_NO_RESULT = {
    "clicks": "never shown",
    "conversions": "never clicked",
    "dwell time": "no dwell time",
}


class Finding(StrEnum):
    """The verdict's first sentence."""

    IMPROVED = "Your results improved the model."
    NOTHING_NEW = "Your results did not improve the model."
    TOO_THIN = "Your results are too thin to tell whether they improve the model."
    NO_RESULTS = "The report has no results to learn from."


@dataclass(frozen=True)
class Verdict:
    """The `finding`, the `reason` for it, and `notes` on which ads it rests on."""

    finding: Finding
    reason: str
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Basis:
    """What a verdict rests on.

    Attributes:
        outcome: What the ads were judged by.
        is_english: Whether the shipped model could be the start.
        never_shown: The ads that have no result.
        not_compared: Those that have one, but no score or no other ad to be compared with.
        ads, groups: How many were compared.
        held_out: The groups, or sets of ads within large groups, that could be held out.
    """

    outcome: Outcome
    is_english: bool
    never_shown: int
    not_compared: int
    ads: int
    groups: int
    held_out: int

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences on which ads were compared, and which were left out."""
        notes = []
        if self.ads:
            within = f" within {self.groups:,} groups" if self.groups > 1 else ""
            notes.append(
                f"Compared {counted(self.ads, 'ad')}{within} by {self.outcome.label}, giving more "
                "weight to those with more volume."
            )
        if self.never_shown:
            why = _WHY_NO_RESULT[self.outcome.name]
            notes.append(f"Left {counted(self.never_shown, 'ad')} out of the comparison: {why}.")
        if self.not_compared:
            notes.append(
                f"Left {counted(self.not_compared, 'ad')} out of the comparison: no score, no "
                f"other ad in the group, or no {self.outcome.name} in the whole group."
            )
        return tuple(notes)

    @property
    def fallback(self) -> str:
        """A sentence on where scores come from when nothing was learnt."""
        if not self.is_english:
            return "The shipped model knows only English, so other ads get no score."
        other = "" if self.outcome is CLICKS else f", and are for clicks, not {self.outcome.name}"
        return f"Scores and plans come from the shipped model{other}."


def no_results() -> Verdict:
    """The verdict on a report of titles alone."""
    return Verdict(
        Finding.NO_RESULTS,
        "That takes impressions and clicks, clicks and conversions, or dwell times. Scores and "
        "plans come from the shipped model.",
    )


def too_few(basis: Basis) -> Verdict:
    """The verdict when too few groups are left to hold some out."""
    reason = f"Too few ads can be compared with others in their group. {basis.fallback}"
    return Verdict(Finding.TOO_THIN, reason, basis.notes)


def not_improved(basis: Basis, comparisons: Comparisons) -> Verdict:
    """The verdict when nothing that was learnt held on the held-out groups."""
    # However much volume they have, a few groups can hide an effect of any size.
    smallest = lift(comparisons.smallest_effect()) if basis.held_out >= ENOUGH_GROUPS else math.inf
    sentences = [f"Nothing learnt from them clearly came true on {_held_out(basis)}."]
    if smallest < 1:
        sentences.append(f"An effect under about {max(smallest, 0.01):.0%} could go unnoticed.")
    sentences.append(basis.fallback)
    if comparisons.z_of_shipped(0) > _CLEAR_Z:
        sentences.append("The ads that it scores higher did do better in your report.")
    elif basis.outcome is CLICKS and comparisons.z_of_shipped(1) < -_CLEAR_Z:
        sentences.append(
            "Your results follow it less than it predicts, so expect less than its plans promise."
        )
    finding = Finding.NOTHING_NEW if smallest <= _SMALL_EFFECT else Finding.TOO_THIN
    return Verdict(finding, " ".join(sentences), basis.notes)


def improved(basis: Basis, before: float, after: float, findings: list[str]) -> Verdict:
    """The verdict for a better model.

    Args:
        basis: What it rests on.
        before, after: The shares of held-out pairs that the shipped and the new model put in order.
        findings: What was learnt to matter, in words.

    Returns:
        The verdict, which gives all three.
    """
    rival = f"{before:.0%} for the shipped model" if basis.is_english else "50% by chance"
    reason = (
        f"On {_held_out(basis)}, it picked the better of two ads {after:.0%} of the time, against "
        f"{rival}. What matters in your ads: {joined(findings)}."
    )
    return Verdict(Finding.IMPROVED, reason, basis.notes)


def origin(basis: Basis, trust: float) -> str:
    """The caveat that goes with a team's model, which keeps the share `trust` of the shipped."""
    own = (
        f"from the {basis.outcome.label} of {basis.ads:,} ads in your report. Those were no "
        "randomised test, so other differences between them may be the cause."
    )
    return f"{shipped_model().origin} It also learnt {own}" if trust else f"The model learnt {own}"


def _held_out(basis: Basis) -> str:
    return "held-out groups" if basis.held_out == basis.groups else "held-out ads"
