"""Recognises personal traits, such as sex or age, by a column's name or by its values."""

from collections.abc import Hashable, Mapping

import pandas as pd

from cfx_core.tables import name_words
from cfx_core.tabular.data.features import holds_categories


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These name a trait whatever stands beside them, unless the column is a statistic.
_CLEAR = _words(
    "sex gender ethnicity ethnic religion marital nationality citizenship disability "
    "disabilities caste birthplace birthdate birthday dob yob sexuality transgender hispanic "
    "geschlecht sexe sexo edad"
)
_STATISTICS = _words("rate ratio share pct percent percentage gap freq diversity index")
_PHRASES = [
    _words("native country"),
    _words("native language"),
    _words("mother tongue"),
    _words("national origin"),
    _words("country origin"),
    _words("foreign worker"),
    _words("foreign born"),
    _words("sexual orientation"),
    _words("civil status"),
    _words("family status"),
    _words("skin color"),
    _words("skin colour"),
    _words("senior citizen"),
]
# These name one only beside `_FILLERS`: `customer_age` does, `account_age` and `race_time` don't.
_AMBIGUOUS = _words(
    "age race birth born male female man woman married marriage divorced widowed husband wife "
    "spouse disabled handicap handicapped pregnant pregnancy pregnancies veteran citizen immigrant "
    "foreigner indigenous religious faith children kids dependents dependants"
)
_FILLERS = _words(
    "is has was ever of in the a n no num number cnt count code cd flag ind status type group grp "
    "band bracket range bin bucket cat category class year years yr yrs days date place country "
    "current encoded scaled s yes y person applicant customer cust client patient employee user "
    "member borrower driver passenger student respondent owner holder insured defendant mother "
    "father maternal child partner head white black asian other"
)
_THINGS = _words(
    "account acct building house home housing property car vehicle veh page domain site company "
    "firm business machine equipment device product loan credit policy tree store file ad "
    "days weeks months hours"
)
_SIGNS_OF_THINGS = _words("bedrooms bathrooms rooms sqft floors storeys garage mileage engine")
_VALUES = [
    _words("male female man woman men women"),
    _words("husband wife married unmarried single divorced widowed widow separated"),
    _words("mr mrs miss ms"),
    _words("caucasian hispanic latino white black asian african"),
    _words("christian muslim jewish hindu buddhist catholic protestant sikh atheist"),
    _words("heterosexual homosexual bisexual gay lesbian"),
]
_COLOURS_OR_CUISINES = [_words("white black"), _words("asian african latino")]
_OLDEST, _YOUNGEST_ADULT, _MOST_LEVELS = 120, 15, 50


def personal_traits(features: Mapping[Hashable, pd.Series]) -> dict[Hashable, str]:
    """Feature -> why it is taken for a personal trait. Special codes must be blanked first."""
    names = {name: _unglued(name_words(name)) for name in features}
    traits = {}
    for name, column in features.items():
        if _names_a_trait(names[name], column):
            traits[name] = "it is a personal trait"
        elif levels := _personal_levels(column):
            traits[name] = f"values such as {' and '.join(levels[:2])} are personal traits"
    # Alone, "age" and "height" may be a building's. The other columns tell.
    ages = [name for name in traits if names[name][0] == "age"]
    if len(traits) > len(ages):
        heights = [name for name, words in names.items() if words[:1] == ["height"]]
        return traits | dict.fromkeys(heights, "it is a personal trait")
    if any(_SIGNS_OF_THINGS.intersection(words) for words in names.values()):
        return {name: why for name, why in traits.items() if _could_be_adults(features[name])}
    return traits


def _unglued(words: list[str]) -> list[str]:
    """`words` without numbers, and with those such as "birthyear" in two."""
    traits = _CLEAR | _AMBIGUOUS | {"native"}

    def split(word: str) -> list[str]:
        for at in range(3, len(word) - 2):
            halves = {word[:at], word[at:]}
            if halves & traits and halves & _FILLERS and word not in traits:
                return [word[:at], word[at:]]
        return [word]

    return [half for word in words if not word.isdigit() for half in split(word)]


def _names_a_trait(words: list[str], column: pd.Series) -> bool:
    own = set(words[: words.index("at")] if "at" in words else words)  # as in "age at entry"
    if own & _STATISTICS:
        return False
    if own & _CLEAR or any(phrase <= own for phrase in _PHRASES):
        return True
    if not own & _AMBIGUOUS:
        return False
    is_plain = own <= _AMBIGUOUS | _FILLERS
    if "age" not in own:
        # A 0/1 column that is left of a one-hot group, such as `relationship_Husband`.
        is_flag = words[-1] in {"male", "female", "husband", "wife", "married"}
        return is_plain or (is_flag and column.nunique() == 2)
    if own - {"age"} and own - {"age"} <= _THINGS:
        return False
    if is_plain:
        return holds_categories(column) or "days" in own or not column.quantile(0.95) > _OLDEST
    return not own & _THINGS and _could_be_adults(column)


def _could_be_adults(ages: pd.Series) -> bool:
    return holds_categories(ages) or bool(ages.min() >= _YOUNGEST_ADULT and ages.max() <= _OLDEST)


def _personal_levels(column: pd.Series) -> list[str]:
    """The column's values that are words for one trait, if they fill much of it."""
    if not holds_categories(column) or len(counts := column.value_counts()) > _MOST_LEVELS:
        return []
    words = {level: set(name_words(level)) for level in counts.index}
    if {str(level).lower() for level in words} - {"u", "x", "o", "other", "unknown"} == {"m", "f"}:
        return ["M", "F"]
    for vocabulary in _VALUES:
        levels = [level for level in words if words[level] & vocabulary]
        used = vocabulary & set().union(*words.values())
        is_clear = len(used) > 1 and not any(used <= other for other in _COLOURS_OR_CUISINES)
        if is_clear and counts[levels].sum() >= counts.sum() / 4:
            return list(map(str, levels))
    return []
