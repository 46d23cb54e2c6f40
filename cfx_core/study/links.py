"""The addresses that open a study."""

import re

from cfx_core.errors import InputError
from cfx_core.study.content import Study

INVITATION, PERSONAL, RESULTS = "study", "rater", "results"  # the names in a link's query


def rating_link(site: str, study: Study) -> str:
    return f"{site}/rate?{INVITATION}={study.rate_key}"


def personal_link(site: str, rater_key: str) -> str:
    return f"{site}/rate?{PERSONAL}={rater_key}"


def results_link(site: str, study: Study) -> str:
    return f"{site}/studies?{RESULTS}={study.results_key}"


def results_key_in(link: str) -> str:
    """Whatever the link's host: that changes when the app is shared or moved."""
    if found := re.search(rf"[?&]{RESULTS}=(\w+)", link):
        return found[1]
    raise InputError(f"This is no results link. Those end in /studies?{RESULTS}= and a key.")


def both_links(site: str, study: Study) -> str:
    return (
        f"Study: {study.title}\n"
        f"Made on {study.created:%Y-%m-%d}{', now closed' * study.is_closed}\n"
        f"For raters: {rating_link(site, study)}\n"
        f"Results (keep it private: it can also delete the study): {results_link(site, study)}\n"
    )
