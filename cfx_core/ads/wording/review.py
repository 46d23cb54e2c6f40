"""All that is said about a headline and its rewrite, so that the screen and the brief agree."""

from dataclasses import dataclass, replace

from cfx_core.ads.wording.model import Page, WordingModel, lift, signed
from cfx_core.ads.wording.plans import NO_WISHES, Plan, Wishes, find_plans, quoted
from cfx_core.ads.wording.tokens import TOKEN, tidy
from cfx_core.ads.wording.variants import USUAL_RATE, clear_gap, impressions_needed

_MOST_WORDS, _SMALLEST_EFFECT = 6, 0.015


@dataclass(frozen=True)
class Checklist:
    """A plan, and which of its steps the rewrite has taken."""

    name: str
    plan: Plan
    done: tuple[bool, ...]

    @property
    def promise(self) -> str:
        return f"about {signed(self.plan.lift)}"


@dataclass(frozen=True)
class Review:
    """A headline's review. All of its text is plain, and may quote the user's.

    Attributes:
        title: The version that the plans are for.
        rewrite: The writer's new version, or "" while there is none.
        verdict: The answer in a sentence.
        notes: How sure that is, and what it takes to test it.
        warnings: What is wrong with the newest version.
        helping, hurting: Words of the newest version, each with its lift, strongest first.
        checklists: Up to three plans.
        rules: What the plans respect.
        origin: The model's source and limits.
    """

    title: str
    rewrite: str
    verdict: str
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    helping: tuple[tuple[str, str], ...] = ()
    hurting: tuple[tuple[str, str], ...] = ()
    checklists: tuple[Checklist, ...] = ()
    rules: tuple[str, ...] = ()
    origin: str = ""


def review_headline(
    model: WordingModel,
    title: str,
    rewrite: str = "",
    wishes: Wishes = NO_WISHES,
    *,
    page: Page | None = None,
    rate: float = USUAL_RATE,
) -> Review:
    """Review a headline, and any rewrite of it.

    Args:
        model: The shipped model, or a team's.
        title: The headline as it is now.
        rewrite: A new version. One that is blank or the same counts as none.
        wishes: What every plan must respect.
        page: The values of the model's levers for the landing page, if it has any.
        rate: The ad's clicks for each impression, for the size of a test.

    Returns:
        The review. That of a declined headline has only the reason.
    """
    title, rewrite = title.strip(), rewrite.strip()
    rewrite = "" if rewrite == title else rewrite
    review = Review(title, rewrite, "", rules=wishes.in_words(model), origin=model.origin)
    if reason := model.why_declined(title):
        return replace(review, verdict="This headline gets no score.", warnings=(reason,))

    newest, reason = rewrite or title, rewrite and model.why_declined(rewrite)
    levels = model.levels(title if reason else newest, page)
    checklists = tuple(
        Checklist(f"Plan {number}", plan, tuple(step.is_done(levels) for step in plan.steps))
        for number, plan in enumerate(find_plans(model, title, wishes, page), start=1)
    )
    warnings = tuple(wishes.broken_by(newest, title))
    review = replace(review, checklists=checklists, warnings=warnings)
    if reason:
        return replace(review, verdict="The rewrite gets no score.", warnings=(reason, *warnings))

    if padding := model.padding(newest):
        warnings += (
            f"These words look tacked on or repeated, so they earn nothing: {quoted(padding)}.",
        )
    effects = model.word_effects(newest)
    ranked = sorted(effects, key=lambda word: -abs(effects[word]))
    removable = _removable_words(model, newest, wishes)
    helping = [w for w in ranked if effects[w] > _SMALLEST_EFFECT and w not in padding]
    hurting = [w for w in ranked if effects[w] < -_SMALLEST_EFFECT and w in removable]
    verdict, *notes = (
        _comparison(model, title, rewrite, rate) if rewrite else _outlook(model, checklists)
    )
    return replace(
        review,
        verdict=verdict,
        notes=tuple(notes),
        warnings=warnings,
        helping=tuple((word, signed(lift(effects[word]))) for word in helping[:_MOST_WORDS]),
        hurting=tuple((word, signed(lift(effects[word]))) for word in hurting[:_MOST_WORDS]),
    )


def _removable_words(model: WordingModel, title: str, wishes: Wishes) -> set[str]:
    """The words and marks that switch a lever on, and that the writer has not protected.

    Any other word may name the product, which has to stay however it did in news headlines.
    """
    of_levers = [word for lever in model.levers.values() for word in lever.found_in(tidy(title))]
    protected = TOKEN.findall(" ".join(wishes.kept_in(title)))
    return set(TOKEN.findall(" ".join(of_levers))) - set(protected)


def _outlook(model: WordingModel, checklists: tuple[Checklist, ...]) -> list[str]:
    if not checklists:
        return ["No plan would gain enough.", "Allow more changes, or compare your own variants."]
    most = max(each.plan.lift for each in checklists)
    return [
        f"A rewrite could get about {most:.0%} more {model.outcome}.",
        "Any one plan will do. Its lift is an average: the words that you choose matter too.",
    ]


def _comparison(model: WordingModel, title: str, rewrite: str, rate: float) -> list[str]:
    before, after = model.score([title, rewrite]).tolist()
    change = lift(after - before)
    is_close = abs(after - before) <= clear_gap(model.error)
    likelier = "better" if change > 0 else "worse"
    note = "That is too close to call." if is_close else f"The rewrite is likely to do {likelier}."
    if needed := impressions_needed(rate, change):
        note += f" At a rate of {100 * rate:g}%, a test needs {needed:,} impressions for each."
    return [f"Expected {model.outcome}: {signed(change)} against the earlier version.", note]
