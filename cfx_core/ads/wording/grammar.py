"""How well one word follows another, from the classes of words that did so in real headlines."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from cfx_core.ads.wording.tokens import END, START

_COMMON, _CLASSES = 120, 30
_FEWEST_USES, _MOST_WEIGHT, _BORROWED_USES = 4, 20, 12


@dataclass(frozen=True, eq=False)
class Grammar:
    """A class bigram model. Each of the commonest words and marks is a class by itself.

    Attributes:
        classes: The words of each class, with spaces between them.
        fits: For two classes in a row, the log of how much oftener that was than by chance.
    """

    classes: Sequence[str] = ()
    fits: Sequence[Sequence[float]] = ()

    @cached_property
    def _class_of(self) -> dict[str, int]:
        return {word: at for at, words in enumerate(self.classes) for word in words.split()}

    def fit_of(self, first: str, second: str) -> float:
        """Below 0 if `second` seldom follows the like of `first`; 0 if either is unknown."""
        row, column = self._class_of.get(first), self._class_of.get(second)
        return 0.0 if row is None or column is None else self.fits[row][column]

    def is_common(self, word: str) -> bool:
        """Whether `word` is one of the commonest, which are each a class by themselves."""
        return self._class_of.get(word, _COMMON) < _COMMON


def learn_grammar(sentences: Iterable[list[str]], vectors: Mapping[str, np.ndarray]) -> Grammar:
    """Group words by the common words that stand next to them, and count the groups' pairs.

    Args:
        sentences: Each as its tokens.
        vectors: Word -> its vector. A rare word borrows the neighbours of words that are like it.

    Returns:
        The grammar of the common words, and of those that have a vector.
    """
    from sklearn.cluster import KMeans
    from sklearn.linear_model import Ridge

    pairs = Counter(pair for own in sentences for pair in pairwise([START, *own, END]))
    uses: Counter[str] = Counter()
    for pair, count in pairs.items():
        uses.update(dict.fromkeys(pair, count))
    common = {word: at for at, (word, _) in enumerate(uses.most_common(_COMMON))}
    rest = {word: at for at, word in enumerate(sorted(set(vectors) - set(common)))}

    neighbours = np.zeros((len(rest), 2, _COMMON + 1))  # before and after; the last is any other
    for pair, count in pairs.items():
        for side, (word, neighbour) in enumerate([pair, pair[::-1]]):
            if word in rest:
                neighbours[rest[word], side, common.get(neighbour, _COMMON)] += count
    counts = neighbours.reshape(len(rest), -1)
    totals, meanings = counts.sum(axis=1), np.array([vectors[word] for word in rest])
    seen = totals > 0
    shares, weights = counts[seen] / totals[seen, None], np.minimum(totals[seen], _MOST_WEIGHT)
    borrowed = Ridge(3).fit(meanings[seen], shares, weights).predict(meanings).clip(0)
    habits = np.sqrt((counts + _BORROWED_USES * borrowed) / (totals[:, None] + _BORROWED_USES))
    clusters = KMeans(_CLASSES, n_init=1, random_state=0).fit(habits[totals >= _FEWEST_USES])
    class_of = common | dict(zip(rest, _COMMON + clusters.predict(habits), strict=True))

    together = np.zeros((_COMMON + _CLASSES,) * 2)
    for (first, second), count in pairs.items():
        if first in class_of and second in class_of:
            together[class_of[first], class_of[second]] += count
    by_chance = np.outer(together.sum(axis=1), together.sum(axis=0)) / together.sum()
    classes = [" ".join(w for w in class_of if class_of[w] == at) for at in range(len(together))]
    return Grammar(classes, np.log((together + 0.5) / (by_chance + 0.5)).round(1).tolist())
