"""Bars for the model's probabilities. Plain HTML redraws far sooner than a chart."""

from typing import Any

import streamlit as st
from jinja2 import Template

from cfx_core.graph.result import Outcome
from pages.parts.charts import ACCENT, MUTED
from pages.parts.graph.words import probability_text, short_names

_MOST_CLASSES = 4
_BARS = Template(
    """
<style>
  .cfx-bars { width: 100%; border-collapse: collapse; font-size: .875rem; line-height: 1.3 }
  .cfx-bars caption { caption-side: top; padding: 0; color: inherit; text-align: left }
  .cfx-bars caption b { font-size: 1rem; font-weight: 600 }
  .cfx-bars th { padding: .5rem .5rem 0 0; font-weight: 400; text-align: right }
  .cfx-bars th div { width: max-content; max-width: 7rem; float: right; overflow-wrap: anywhere }
  .cfx-bars td { width: 100%; padding: .5rem 0 0 }
  .cfx-bars td div { display: flex; gap: .3rem; white-space: nowrap }
  .cfx-bars i { width: calc((100% - 5.5rem) * var(--share)); background: var(--colour) }
</style>
<table class="cfx-bars">
  <caption><b>The model's probabilities</b></caption>
  {% for name, label in classes.items() %}
  <tr><th scope="row"><div>{{ label }}</div></th><td>
    {% for outcome, colour, when in bars %}{% set share = outcome.probabilities[name] %}
    <div><i style="--share: {{ share | round(3) }}; --colour: {{ colour }}"></i>
      {{ as_text(share) }} {{ when }}</div>
    {% endfor %}
  </td></tr>
  {% endfor %}
</table>
""",
    autoescape=True,
)


def draw_probabilities(before: Outcome, after: Outcome) -> None:
    """Draw the likeliest classes' probabilities, before and after any changes."""

    def peak(name: Any) -> float:
        return max(before.probabilities[name], after.probabilities[name])

    likeliest = sorted(before.probabilities, key=peak)[-_MOST_CLASSES:]
    labels = short_names(before.probabilities)
    classes = {name: label for name, label in labels.items() if name in likeliest}
    bars = [(before, MUTED, "")]
    if after.size:
        bars = [(before, MUTED, "before"), (after, ACCENT, "after")]
    st.html(_BARS.render(classes=classes, bars=bars, as_text=probability_text))
