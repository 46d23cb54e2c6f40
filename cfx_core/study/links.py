"""The addresses that open a study."""

import re

from cfx_core.errors import InputError
from cfx_core.study.content import Study

INVITATION, PERSONAL, RESULTS = "study", "rater", "results"  # the names in a link's query


def rating_link(site: str, study: Study) -> str:
    """The address on `site` at which anyone can join `study` as a rater."""
    return f"{site}/rate?{INVITATION}={study.rate_key}"


def personal_link(site: str, rater_key: str) -> str:
    """The address on `site` at which the rater with `rater_key` carries on."""
    return f"{site}/rate?{PERSONAL}={rater_key}"


def results_link(site: str, study: Study) -> str:
    """The address on `site` at which the owner of `study` reads its results."""
    return f"{site}/studies?{RESULTS}={study.results_key}"


def results_key_in(link: str) -> str:
    """The key in a results `link`. Its host is ignored, as the app may have moved."""
    if found := re.search(rf"[?&]{RESULTS}=(\w+)", link):
        return found[1]
    raise InputError(f"This is no results link. Those end in /studies?{RESULTS}= and a key.")


def both_links(site: str, study: Study) -> str:
    """The rating link and the results link of `study` on `site`, as text to save."""
    state = ", now closed" if study.is_closed else ""
    return (
        f"Study: {study.title}\n"
        f"Made on {study.created:%Y-%m-%d}{state}\n"
        f"For raters: {rating_link(site, study)}\n"
        f"Results (keep it private: it can also delete the study): {results_link(site, study)}\n"
    )
