"""The before/after table, with the changed rows first and marked."""

from collections.abc import Collection, Hashable, Mapping

import pandas as pd
import streamlit as st
from jinja2 import Template

from cfx_core.tabular import wording
from cfx_core.text import counted

_MOST_UNCHANGED = 200
_TABLE = Template(
    """
<style>
  .cfx-table.long { max-height: 21.5rem }  /* half a row shows that there are more */
  .cfx-table { overflow: auto; border: 1px solid #8884; border-radius: .5rem }
  .cfx-table table { width: 100%; border-collapse: collapse; font-size: .9rem; margin: 0 }
  .cfx-table :is(th, td) { padding: .38rem .75rem; text-align: left; overflow-wrap: break-word }
  .cfx-table thead th { font-weight: 600; opacity: .7 }
  .cfx-table tbody th { font-weight: inherit }
  .cfx-table :is(tbody, tfoot) tr { border-top: 1px solid #8883 }
  .cfx-table .changed { background: var(--cfx-accent-tint); font-weight: 600 }
  .cfx-table .changed { box-shadow: inset 3px 0 var(--cfx-accent) }
  .cfx-table .quiet { opacity: .7; font-weight: 400 }
  @media (max-width: 640px) { .cfx-table :is(th, td) { padding-inline: .5rem } }
</style>
<div class="cfx-table {{ 'long' if table | length > 10 }}" tabindex="0">
<table aria-label="Before and after">
  <thead><tr>
    <th>Feature</th><th>{{ "Before" if has_changes else "Value" }}</th>
    {% if has_changes %}<th>After</th>{% endif %}
    <th>{% if also_works %}Would work{% endif %}</th>
  </tr></thead>
  <tbody>{% for name, row in table.iterrows() %}
    <tr {% if row.changed %}class="changed"{% endif %}>
      <th scope="row">{{ row.feature }}</th><td>{{ show(row.before) }}</td>
      {% if row.changed %}<td>→&nbsp;{{ show(row.after) }}</td>
      {% elif has_changes %}<td class="quiet">{{ show(row.after) }}</td>{% endif %}
      <td class="quiet">
        {%- if row.changed == "follows" %}follows the others
        {%- elif name in locked %}locked
        {%- else %}{{ also_works.get(name, "") }}{% endif -%}
      </td>
    </tr>
  {% endfor %}</tbody>
  {% if more %}<tfoot><tr><td class="quiet" colspan="4">And {{ more }}.</td></tr></tfoot>{% endif %}
</table></div>
""",
    autoescape=True,
)


def draw_before_after(
    table: pd.DataFrame, also_works: Mapping[Hashable, str], locked: Collection[Hashable] = ()
) -> None:
    """Draw a table from `cfx_core.tabular.reporting.wording.before_after`."""
    changes = (table["changed"] != "").sum()
    shown = table.head(changes + _MOST_UNCHANGED)
    more = len(table) - len(shown)
    st.html(
        _TABLE.render(
            table=shown,
            more=more and counted(more, "unchanged feature"),
            also_works=also_works,
            locked=locked,
            has_changes=changes > 0,
            show=wording.show,
        )
    )
