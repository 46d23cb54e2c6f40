"""What the ratings say: the overview, and the tabs that only read."""

from collections.abc import Iterable, Mapping

import pandas as pd
import streamlit as st
from jinja2 import Template

from cfx_core.study import talk
from cfx_core.study.content import Verdict
from cfx_core.study.results import Results
from cfx_core.tabular import wording
from cfx_core.text import counted
from pages.parts.charts import ACCENT, draw_chart, plain_label
from pages.parts.study.words import interval, percent_or_dash

_MOST_DISPUTED, _MOST_COMMENTS, _MOST_BARS = 20, 200, 40
# Not st.dataframe: advice and comments are sentences, which must wrap, on a phone too.
_TABLE = Template(
    """
<style>
  .cfx-findings { max-height: 32rem; overflow: auto; border: 1px solid #8884; border-radius: .5rem }
  .cfx-findings table { width: 100%; border-collapse: collapse; font-size: .9rem; margin: 0 }
  .cfx-findings :is(th, td) { padding: .38rem .6rem; text-align: left; vertical-align: top }
  .cfx-findings th { font-weight: 600; opacity: .7 }
  .cfx-findings td { border-top: 1px solid #8883; white-space: pre-line }
  .cfx-findings .long { min-width: 11rem; max-width: 24rem; overflow-wrap: anywhere }
  /* A phone has no room for a wide table, so each row becomes a list of its cells. */
  @media (max-width: 640px) {
    .cfx-findings .wide tr { display: block; padding-block: .4rem; border-top: 1px solid #8883 }
    .cfx-findings .wide tr:first-child { display: none }
    .cfx-findings .wide td { display: block; max-width: none; padding-block: 0; border: 0 }
    .cfx-findings .wide td::before { content: attr(data-heading) ": "; font-weight: 600 }
  }
</style>
<div class="cfx-findings" tabindex="0">
<table aria-label="{{ name }}" {% if is_wide %}class="wide"{% endif %}>
  <tr>{% for heading in columns %}<th scope="col">{{ heading }}</th>{% endfor %}</tr>
  {% for row in rows %}<tr>{% for cell in row %}
    <td data-heading="{{ columns[loop.index0] }}"
      {% if cell | string | length > 30 %}class="long"{% endif %}>{{ cell }}</td>
  {% endfor %}</tr>{% endfor %}
</table></div>
""",
    autoescape=True,
)


def draw_table(name: str, columns: Mapping[str, Iterable[object]], is_wide: bool = False) -> None:
    """Draw `columns`, by their headings, as a table that screen readers call `name`.

    One that `is_wide` does not fit a phone, and is laid out in another way there.
    """
    rows = zip(*columns.values(), strict=True)
    st.html(_TABLE.render(name=name, columns=list(columns), rows=rows, is_wide=is_wide))


def draw_overview(results: Results) -> None:
    """Draw the share of each rating beside the talk's, and how far raters agree."""
    shares, things = results.shares, f"{results.study.about.subject}s"
    ratings = counted(len(results.votes), "rating")
    raters = counted(results.ratings["rater"].nunique(), "rater")
    st.markdown(
        f"#### {percent_or_dash(shares['share'][0])} helpful, in {ratings} by {raters}",
        anchors=False,
    )
    for_shares, for_agreement = st.columns([2, 1], gap="medium")
    with for_shares:
        quoted = [percent_or_dash(share, 1) for share in shares["talk"]]
        columns = {
            "Rating": shares["rating"],
            "Share": [percent_or_dash(share, 1) for share in shares["share"]],
            "95% interval": _intervals(shares),
            "Count": [f"{n:,} of {of:,}" for n, of in shares[["count", "of"]].to_numpy()],
            "The talk's": [*quoted[:-1], f"about {talk.NEUTRAL_AMONG_NON_HELPFUL:.0%}"],
        }
        draw_table("Shares of each rating", columns)
        st.caption(
            f"An interval says what these same raters might say of other such {things}. It allows "
            f"for ratings of one {things[:-1]} going together, but not for a different team. The "
            f"talk's figures are quoted: Yahoo's strategists, on {talk.ADS} real ads."
        )
    with for_agreement:
        _draw_agreement(results)


def _draw_agreement(results: Results) -> None:
    alpha = "–" if pd.isna(results.alpha) else f"{results.alpha:.2f}"
    with st.container(horizontal=True, gap="xsmall"):
        st.metric("Agreement", percent_or_dash(results.agreement.mean(), 1), border=True)
        st.metric("Krippendorff's α", alpha, border=True)
    if results.agreement.empty:
        meaning = "These need a suggestion that two people have rated."
    else:
        shared = counted(len(results.agreement), "suggestion")
        meaning = f"How often two raters gave the same rating, on {shared}. "
        meaning += (
            "α is undefined while those ratings are all the same."
            if pd.isna(results.alpha)
            else "α is 1 for full agreement and 0 for chance."
        )
    st.caption(f"{meaning} The talk's agreement: {talk.AGREEMENT:.1%}.")


def draw_features(results: Results) -> None:
    """Draw how helpful the advice on each feature was."""
    st.caption(
        "A feature's helpfulness, as the talk defines it: the helpful ratings among all ratings of "
        "suggestions that change it. Lines are 95% intervals."
    )
    table = results.features
    table = table.loc[table.nlargest(_MOST_BARS, "ratings").index.sort_values()]
    share = table["helpfulness"]
    labels = [
        f"{plain_label(label)}<br><b>{percent_or_dash(value)}</b> of {count:,}"
        for label, value, count in zip(table["label"], share, table["ratings"], strict=True)
    ]
    spans = {"array": table["high"] - share, "arrayminus": share - table["low"]}
    places = list(range(len(table)))
    dots = {
        "type": "scatter",
        "x": share,
        "y": places,
        "mode": "markers",
        "marker": {"size": 12, "color": ACCENT},
        "error_x": spans | {"color": ACCENT, "width": 0, "thickness": 2},
        "text": _intervals(table),
        "hovertemplate": "%{x:.0%} helpful (%{text})<extra></extra>",
    }
    draw_chart(
        "studies_features",
        "Helpfulness by feature",
        [dots],
        height=50 + 42 * len(table),
        margin={"r": 20, "t": 30, "b": 0},
        xaxis={
            "tickformat": ".0%",
            "tickvals": [0, 0.5, 1],
            "range": [-0.03, 1.03],
            "side": "top",
            "showgrid": True,
            "zeroline": False,
        },
        yaxis={
            "tickvals": places,
            "ticktext": labels,
            "range": [len(table) - 0.5, -0.5],
            "showgrid": False,
            "zeroline": False,
        },
    )
    if len(table) < len(results.features):
        st.caption(f"The {len(table)} most rated. The Excel file has every feature.")


def draw_methods(results: Results) -> None:
    """Draw how helpful each method was, and compare them in pairs."""
    table, subject = results.methods, results.study.about.subject
    asked = counted(table["asked"][0], subject)
    columns = {
        "Method": table["method"].map(wording.method_name),
        "Helpful": table["helpful"].map(percent_or_dash),
        "95% interval": _intervals(table),
        "Ratings": table["ratings"],
        "Had a suggestion for": [f"{n:,} of {asked}" for n in table["answered"]],
        "Changes, on average": ["–" if pd.isna(n) else f"{n:.1f}" for n in table["mean_changes"]],
    }
    draw_table("Methods", columns, is_wide=True)
    if results.pairs.empty:
        st.caption("This study has one method. Make one with several to compare them, blind.")
        return
    for pair in results.pairs.itertuples():
        first, second = wording.method_name(pair.first), wording.method_name(pair.second)
        if not pair.compared:
            st.markdown(f"**{first} against {second}:** nobody has rated both on one {subject}.")
            continue
        verdict = "no clear difference"
        if pair.low > 0 or pair.high < 0:
            verdict = f"{first if pair.low > 0 else second} is rated higher"
        st.markdown(
            f"**{first} against {second}: {verdict}.** On the {counted(pair.compared, subject)} "
            "rated for both, the first's helpful share less the second's is "
            f"{100 * pair.difference:+.0f} points (95% interval {100 * pair.low:+.0f} to "
            f"{100 * pair.high:+.0f}). They made the same suggestion for {pair.same_suggestion:,}."
        )
    st.caption("A suggestion that several methods made is rated once, and counts for each.")


def draw_disputed(results: Results) -> None:
    """Draw the suggestions on which raters agree least."""
    table = results.disputed.head(_MOST_DISPUTED)
    if table.empty:
        st.caption("No suggestion has ratings that differ.")
        return
    st.caption("Least agreement first. Neutral counts as non-helpful.")
    columns = {
        "No.": table["item"],
        results.study.about.subject.capitalize(): table["title"],
        "Suggestion": table["suggestion"],
        **{verdict.in_words: table[str(verdict)] for verdict in Verdict},
    }
    draw_table("The most disputed suggestions", columns, is_wide=True)


def draw_comments(results: Results) -> None:
    """Draw the newest comments."""
    votes = [vote for vote in results.votes if vote.rating.comment]
    if not votes:
        st.caption("No comments yet.")
        return
    newest = sorted(votes, key=lambda vote: vote.time, reverse=True)[:_MOST_COMMENTS]
    suggestions = [results.items[vote.item].suggestion for vote in newest]
    columns = {
        "Comment": [vote.rating.comment for vote in newest],
        "Rater": [vote.rater.label for vote in newest],
        "Rating": [vote.rating.verdict.in_words for vote in newest],
        results.study.about.subject.capitalize(): [each.title for each in suggestions],
        "Suggestion": [each.in_words for each in suggestions],
    }
    draw_table("Comments", columns, is_wide=True)
    if len(newest) < len(votes):
        st.caption(f"The newest {len(newest):,} of {len(votes):,}. The exports have them all.")


def _intervals(table: pd.DataFrame) -> list[str]:
    return [interval(low, high) for low, high in table[["low", "high"]].to_numpy()]
