"""One suggestion, as raters see it."""

import re
from collections.abc import Iterable

import pandas as pd
import streamlit as st
from jinja2 import Template

from cfx_core.study.content import BeforeAfterRow, Invitation, Suggestion
from pages.parts.before_after import draw_before_after
from pages.parts.text import plain

_LONGEST_ADDRESS = 50  # on its button
_ITEM = Template(
    """
<style>
  .cfx-item { overflow-wrap: anywhere }
  .cfx-item .subject { padding: .6rem .9rem; border-radius: .5rem; background: #8881 }
  .cfx-item .subject { max-height: 11rem; overflow: auto; white-space: pre-line }
  .cfx-item .subject b { display: block; font-size: 1.1rem }
  .cfx-item p { margin: .7rem 0 .1rem; font-size: .875rem; opacity: .75 }
  .cfx-item ul { margin: 0; padding-left: 1.2rem; font-size: 1.2rem; font-weight: 600 }
  .cfx-item small { display: block; font-size: .85rem; font-weight: 400; opacity: .75 }
  @media (max-width: 700px) { .cfx-item ul { font-size: 1.05rem; line-height: 1.35 } }
</style>
<div class="cfx-item">
  <div class="subject" tabindex="0"><b>{{ item.title }}</b>{{ item.body }}</div>
  <p>{% if study.subject == "ad" %}To improve this ad:
     {%- else %}For the model to predict {{ study.goal }}:{% endif %}</p>
  <ul>{% for advice in item.advice %}
    <li>{{ advice.words }}<small>{{ advice.how }}</small></li>
  {% endfor %}</ul>
</div>
""",
    autoescape=True,
)


def draw_item(study: Invitation, suggestion: Suggestion) -> None:
    """Draw all that a rater must see before rating: the ad or record, and the advice for it."""
    st.html(_ITEM.render(study=study, item=suggestion))
    if study.subject != "ad":  # an ad has its text, but a record is nothing but its values
        _draw_rows(suggestion.table)
    if address := _web_address(suggestion.address):
        st.link_button(
            f"Open its page: {plain(address[:_LONGEST_ADDRESS])}",
            address,
            type="tertiary",
            icon=":material/open_in_new:",
        )


def draw_tables(study: Invitation, suggestion: Suggestion) -> None:
    """Draw what lies behind the advice for an ad: its values before and after, and its page."""
    if study.subject != "ad":
        return
    rows = [row for row in suggestion.table if row.changed]
    _draw_rows(rows)
    if suggestion.page:
        with st.expander("Its landing page"):
            st.text("\n".join(suggestion.page))
    if len(rows) < len(suggestion.table):
        with st.expander("All of this ad's features"):
            _draw_rows(suggestion.table)


def _web_address(address: str) -> str:
    """`address` as a link to a web page, or "" if it is anything else. Reports may omit https."""
    found = re.fullmatch(r"(https?://)?[\w-]+(?:\.[\w-]+)+(?::\d+)?(?:[/?#]\S*)?", address, re.I)
    return "" if found is None else address if found[1] else f"https://{address}"


def _draw_rows(rows: Iterable[BeforeAfterRow]) -> None:
    draw_before_after(pd.DataFrame(rows, columns=BeforeAfterRow._fields), {})
