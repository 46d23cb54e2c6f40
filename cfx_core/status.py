"""How far an answer can be trusted."""

from enum import StrEnum

TIMED_OUT = "The time limit ended this search, so asking again may give a different answer."


class Status(StrEnum):
    OPTIMAL = "optimal"  # proven: nothing cheaper exists under the rules
    BEST_FOUND = "best_found"  # valid, not proven
    IMPOSSIBLE = "impossible"  # proven: nothing works under the rules
    NOT_FOUND = "not_found"  # the method or the time ran out
    ALREADY_MET = "already_met"  # the target outcome holds as things are

    @property
    def in_words(self) -> str:
        return _WORDS[self]


_WORDS = {
    Status.OPTIMAL: "No smaller change exists",
    Status.BEST_FOUND: "Works, but a smaller change may exist",
    Status.IMPOSSIBLE: "No allowed change works",
    Status.NOT_FOUND: "Nothing found, but a change may exist",
    Status.ALREADY_MET: "No change needed",
}
