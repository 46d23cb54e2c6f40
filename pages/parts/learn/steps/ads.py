"""The talk's case study: advice that turns a poor ad into a good one, and a test on real ones."""

import streamlit as st

from cfx_core.ads.advice import advice
from cfx_core.ads.catalogue import FEATURES
from cfx_core.ads.model import GOOD, MOST_CHANGES
from cfx_core.experiments import published
from cfx_core.study import talk
from cfx_core.tabular import Result
from cfx_core.text import joined
from cfx_core.workers import here_if_quick
from pages.parts.jobs import shared_job_result
from pages.parts.learn.layout import Bar, headline, html, notes, opening, synthetic
from pages.parts.learn.lessons import ads
from pages.parts.learn.step_controls import StepControls
from pages.parts.record.charts import draw_shift
from pages.parts.text import plain

_GROUPS = joined(list(dict.fromkeys(feature.group for feature in FEATURES.values())))
_NOTES = {
    "The talk's experiment": f"""
Yahoo Gemini showed ads in mobile apps. Of 1,500 of them, those on whose page people stayed longer
than the median, 62.5 seconds, counted as good.

The features came from the ad's text and its landing page, in eight groups: {_GROUPS}.

A decision tree, boosted trees and a forest were tuned by 10-fold cross-validation on 80% of the
ads. On the other 20%, {published.BEST_MODEL} did best.
""",
    "What the talk's strategists said": rf"""
They rated the advice for {talk.ADS} poor ads: **{talk.HELPFUL:.1%} helpful**,
{talk.NON_HELPFUL:.1%} not helpful (about a quarter of that harmless) and {talk.NON_ACTIONABLE:.1%}
impossible to act on. They agreed {talk.AGREEMENT:.1%} of the time. For a feature $i$:

$$
\text{{helpfulness}}(i) = \frac{{|\text{{helpful}}(i)|}}
{{|\text{{helpful}}(i)| + |\neg\text{{helpful}}(i)|}}
$$

Those ads are private, so these figures are quoted. You can [run such a study](studies) or
[repeat the talk's experiments](experiments).
""",
}


def draw(controls: StepControls) -> None:
    for_controls, for_picture = opening(
        "A forest of 1,000 trees predicts which ads people will leave at once. **The same method "
        "tells the advertiser what to change.** Pick a poor ad, and move ε."
    )
    with for_controls:
        at = controls.choice("Poor ad", "ad", range(1, ads.COUNT + 1), 1) - 1
        epsilon = controls.slider("ε: how far past a threshold", "epsilon", published.COVERAGE, 0.1)
        for_ad = st.container()
    with for_picture:
        if results := shared_job_result("learn_ads", here_if_quick(ads.advise_all)):
            result = results[at][epsilon]
            title, body = (plain(result.record[name]) for name in ("title", "body"))
            for_ad.container(border=True).markdown(f"**{title}**  \n{body}")
            headline(_in_words(result))
            after = result.tweaks[0].prediction if result.tweaks else None
            draw_shift(result, after, key="learn_chart_shift")
        synthetic("This model learnt from synthetic ads, not from Yahoo's.")
        _draw_coverage(epsilon)
    notes(_NOTES)
    _draw_real_tests()


def _in_words(result: Result) -> str:
    if not result.tweaks:
        return f"At this ε, the method finds no way to flip this ad in {MOST_CHANGES} changes."
    first, *rest = (advice(change) for change in result.tweaks[0].chosen)
    steps = joined([first, *(words[0].lower() + words[1:] for words in rest)])
    return plain(f"{steps}, and the model predicts “{GOOD}”.")


def _draw_coverage(epsilon: float) -> None:
    bars = [
        Bar(f"ε = {each:g}", share, f"{share:.1%}", each == epsilon)
        for each, share in published.COVERAGE.items()
    ]
    title = "The talk's figures: the share of Yahoo's poor ads that got advice."
    html("bars.html", title=title, bars=bars)


def _draw_real_tests() -> None:
    plans, credit = ads.real_tests()
    followed = plans.iloc[-1]
    rows = [
        [
            (text, "marked" if each.followed == followed.followed else "")
            for text in (
                each.followed,
                f"{each.pairs:,}",
                f"{each.measured:+.1%}",
                f"{each.low:+.1%} to {each.high:+.1%}",
            )
        ]
        for each in plans.itertuples()
    ]
    st.space("small")
    st.subheader("Does such advice work on real readers?", anchor=False)
    for_words, for_table = st.columns(2, gap="medium")
    for_words.markdown(
        "Only an experiment can tell. CFX also has a model of wording, learnt from randomised "
        f"tests of news headlines. On stories that it never saw, **its plans promised "
        f"{followed.promised:+.0%} clicks, and headlines that took every step got "
        f"{followed.measured:+.0%}.** That is an average: {followed.won:.0%} of them beat the "
        "original.\n\n[Plan a headline of your own](ads), or "
        "[see all the results](experiments?data=headlines)."
    )
    with for_table:
        columns = ["Steps taken", "Rewrites", "Extra clicks", "95% interval"]
        html("table.html", title="Real headline tests", columns=columns, rows=rows)
    st.caption(
        "These are not product ads, and nobody was given a plan: a test's other headlines stand "
        f"for rewrites. {credit}"
    )
