"""Plans for an ad's wording, found by the table engine's exact search over the levers."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from cfx_core.ads.wording.levers import LENGTH
from cfx_core.ads.wording.model import Page, WordingModel, lift
from cfx_core.ads.wording.tokens import tidy
from cfx_core.ads.wording.trees import START, gain_explainer, record_of
from cfx_core.tabular import Rules
from cfx_core.text import capital, counted, joined

MOST_PLANS, MOST_STEPS = 3, 2
AIMS = (0.10, 0.05, 0.02)
"""A plan is the least effort that reaches the first of these lifts that is within reach."""

_MOST_OF_THE_ROOM = 1 / 3  # that one step may take of a character limit


@dataclass(frozen=True)
class Wishes:
    """What a writer needs of every plan.

    Attributes:
        keep: Words and phrases that must stay, such as the brand.
        most_characters: The platform's limit on a title.
        ruled_out: Levers that must stay as they are.
        harder: Levers, each with a factor on its effort.
    """

    keep: tuple[str, ...] = ()
    most_characters: int | None = None
    ruled_out: tuple[str, ...] = ()
    harder: tuple[tuple[str, float], ...] = ()

    def in_words(self, model: WordingModel) -> tuple[str, ...]:
        """A sentence for each kind of wish that is made."""

        def labels(names: Iterable[str]) -> str:
            return "; ".join(model.levers[name].label for name in names if name in model.levers)

        parts = {
            "These words stay": quoted(self.keep),
            "Limit": self.most_characters and counted(self.most_characters, "character"),
            "Ruled out": labels(self.ruled_out),
            "Avoided, since raters found them unhelpful": labels(name for name, _ in self.harder),
        }
        return tuple(f"{lead}: {words}." for lead, words in parts.items() if words)

    def kept_in(self, title: str) -> list[str]:
        """The protected words and phrases that `title` has, as it writes them."""
        patterns = (rf"(?<!\w){re.escape(tidy(each))}(?!\w)" for each in self.keep if tidy(each))
        return [found[0] for each in patterns if (found := re.search(each, tidy(title), re.I))]

    def broken_by(self, title: str, earlier: str = "") -> list[str]:
        """A sentence for each wish that `title`, an edit of `earlier`, does not keep."""
        still = [each.casefold() for each in self.kept_in(title)]
        lost = [each for each in self.kept_in(earlier) if each.casefold() not in still]
        broken = [f"It has lost {quoted(lost)}, which must stay."] if lost else []
        if (over := len(title.strip()) - (self.most_characters or math.inf)) > 0:
            excess = counted(int(over), "character")
            broken.append(f"It is {excess} over the limit of {self.most_characters}.")
        return broken


NO_WISHES = Wishes()


@dataclass(frozen=True)
class Step:
    """One lever's move between the positions of two levels, in a writer's words."""

    lever: str
    before: int
    after: int
    words: str
    how: str

    def is_done(self, levels: dict[str, int]) -> bool:
        """Whether an ad with these `levels`, from `WordingModel.levels`, has made this move."""
        now = levels.get(self.lever, self.before)
        return now >= self.after if self.after > self.before else now <= self.after


@dataclass(frozen=True)
class Plan:
    """Steps, the most telling first, and the lift that ads which took them had: 0.12 is 12%.

    `fitting` says how to stay within the character limit, if that takes a cut.
    """

    steps: tuple[Step, ...]
    lift: float
    fitting: str = ""

    @property
    def in_words(self) -> str:
        parts = [step.words for step in self.steps]
        if self.fitting:
            parts.append(self.fitting)
        return capital("; ".join(part[0].lower() + part[1:] for part in parts))


def quoted(words: Iterable[str]) -> str:
    """Such as “one” and “two”, with each word once."""
    return joined([f"“{word}”" for word in dict.fromkeys(words)])


def find_plans(
    model: WordingModel, title: str, wishes: Wishes = NO_WISHES, page: Page | None = None
) -> list[Plan]:
    """Up to three plans for one ad, of which no two move the same lever.

    Args:
        model: The shipped model, or a team's.
        title: The ad's title. One that the model declines has no plans.
        wishes: What every plan must respect.
        page: The values of the model's levers for the landing page, if it has any.

    Returns:
        The plans, in the order of their effort.
    """
    plans: list[Plan] = []
    while len(plans) < MOST_PLANS:
        used = (*wishes.ruled_out, *(step.lever for plan in plans for step in plan.steps))
        (plan,) = first_plans(model, [title], replace(wishes, ruled_out=used), [page])
        if plan is None:
            break
        plans.append(plan)
    return plans


def first_plans(
    model: WordingModel,
    titles: Iterable[str],
    wishes: Wishes = NO_WISHES,
    pages: Sequence[Page | None] | None = None,
) -> list[Plan | None]:
    """The first of `find_plans` for many ads. Those that are alike share one search.

    Args:
        model: The shipped model, or a team's.
        titles: The ads' titles.
        wishes: What every plan must respect.
        pages: For each ad, the values of the model's levers for its landing page, if known.

    Returns:
        Each ad's plan, or None where it has none.
    """
    titles = list(titles)
    pages = [None] * len(titles) if pages is None else pages
    alike = defaultdict(list)
    for at, (title, page) in enumerate(zip(titles, pages, strict=True)):
        if not model.why_declined(title):
            levels = _levels_within_limit(model, title, page, wishes)
            alike[tuple(levels.items()), _ranges(model, title, levels, wishes)].append(at)
    plans: list[Plan | None] = [None] * len(titles)
    for (start, ranges), positions in alike.items():
        if moves := _search(model, dict(start), dict(ranges), dict(wishes.harder)):
            for at in positions:
                plans[at] = _plan(model, titles[at], moves, wishes, pages[at])
    return plans


def _plan(
    model: WordingModel,
    title: str,
    moves: dict[str, int],
    wishes: Wishes,
    page: Page | None,
) -> Plan:
    """The plan that makes `moves`, each a lever and the position of its new level."""
    values, levels = model.values(title, page), model.levels(title, page)
    ends = _levels_within_limit(model, title, page, wishes) | moves
    gains = {
        name: model.effect(name, ends[name]) - model.effect(name, levels[name]) for name in ends
    }
    steps = tuple(
        _step(model, title, name, values[name], moves[name])
        for name in sorted(moves, key=lambda name: -gains[name])
    )
    return Plan(steps, lift(sum(gains.values())), _fitting(model, title, steps, wishes))


def _step(model: WordingModel, title: str, name: str, now: float, after: int) -> Step:
    """The step that moves a lever from the value `now` to the level at the position `after`."""
    lever = model.levers[name]
    before, found = lever.level_of(now), lever.found_in(tidy(title))
    words = lever.more if after > before else lever.less
    for blank, value in (("{value}", lever.levels[after]), ("{now}", now)):
        words = words.replace(blank, f"{value:,g}")
    if not found:
        return Step(name, before, after, words, lever.how)
    named = [each for each in found if each[0].isalnum()]  # a mark is named by the step itself
    return Step(name, before, after, words, f"It has {quoted(named)}." if named else "")


def _levels_within_limit(
    model: WordingModel, title: str, page: Page | None, wishes: Wishes
) -> dict[str, int]:
    """A title that is over the limit has to shrink, whatever else is done."""
    levels = model.levels(title, page)
    if wishes.most_characters:
        levels[LENGTH] = min(levels[LENGTH], model.levers[LENGTH].level_of(wishes.most_characters))
    return levels


def _ranges(
    model: WordingModel, title: str, levels: dict[str, int], wishes: Wishes
) -> tuple[tuple[str, tuple[int, int]], ...]:
    """For each lever that may move, the positions of its lowest and highest level."""
    limit, protected = wishes.most_characters or math.inf, wishes.kept_in(title)
    ranges = {}
    for name, level in levels.items():
        lever = model.levers[name]
        allowed = [at for at, value in enumerate(lever.levels) if name != LENGTH or value <= limit]
        may_fall = lever.less and not any(lever.found_in(each) for each in protected)
        may_rise = lever.more and lever.room <= _MOST_OF_THE_ROOM * limit
        low = max(level - lever.reach, 0) if may_fall else level
        high = max(min(level + lever.reach, max(allowed, default=0)), level) if may_rise else level
        if low < high and name not in wishes.ruled_out:
            ranges[name] = (low, high)
    return tuple(ranges.items())


def _search(
    model: WordingModel,
    levels: dict[str, int],
    ranges: dict[str, tuple[int, int]],
    harder: dict[str, float],
) -> dict[str, int]:
    """Lever -> its new level, in the plan of least effort. Empty if no aim can be reached."""
    rules = Rules(
        locked=[START, *(name for name in model.levers if name not in ranges)],
        ranges=ranges,
        difficulty={name: model.levers[name].difficulty * harder.get(name, 1) for name in ranges},
        max_changes=MOST_STEPS,
    )
    explainer, record = gain_explainer(model), record_of(model, levels)
    for aim in AIMS:
        if tweaks := explainer.explain(record, (math.log1p(aim), None), rules=rules).tweaks:
            return {str(change.feature): int(change.after) for change in tweaks[0].chosen}
    return {}


def _fitting(model: WordingModel, title: str, steps: Sequence[Step], wishes: Wishes) -> str:
    room = sum(model.levers[step.lever].room for step in steps if step.after > step.before)
    over = len(title.strip()) + room - (wishes.most_characters or math.inf)
    if over <= 0:
        return ""
    return f"Cut about {counted(int(over), 'character')} to stay within {wishes.most_characters}"
