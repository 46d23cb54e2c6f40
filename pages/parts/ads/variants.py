"""Several wordings of one ad, ranked."""

import pandas as pd
import streamlit as st

from cfx_core.ads.wording import rank_variants, signed
from cfx_core.ads.wording.variants import Variant
from cfx_core.text import counted
from pages.parts.ads.adviser import adviser_for
from pages.parts.ads.wishes import visitors_rate
from pages.parts.controls import Control
from pages.parts.links import Address
from pages.parts.projects import keep_work
from pages.parts.text import plain

_EXAMPLE = """Our waterproof walking boots are on sale!
Looking for waterproof walking boots?
These boots kept a hiker dry for 12 hours
See how these boots keep hikers dry"""
_VARIANTS = Control("ads", "variants", _EXAMPLE, str, in_link=False)


def draw_variants(address: Address) -> None:
    """Draw the box for the variants, and their ranking."""
    lines = st.text_area("Headlines for one ad, one on each line", height=140, **_VARIANTS.widget())
    # Leaving the box is what ranks them; the button is somewhere to click.
    st.button("Rank them", type="primary", icon=":material/sort:")
    if lines.strip() not in ("", _EXAMPLE):
        address.is_private = True
        keep_work("ads", name=lines.strip().splitlines()[0])
    adviser, rate = adviser_for(), visitors_rate()
    model, wishes = adviser.model, adviser.wishes
    variants = rank_variants(model, lines.splitlines(), rate)
    if len(variants) < 2:
        st.info("Paste two or more different headlines.", icon=":material/edit:")
        return
    st.subheader(plain(_verdict(variants)), anchor=False)
    rows = [
        {
            "Headline": plain(each.title),
            f"Expected {model.outcome}": _against_leader(each, variants[0]),
            "Impressions to test": f"{each.impressions:,} each" if each.impressions else "",
            "Note": plain(" ".join([each.why_declined, *wishes.broken_by(each.title)]).strip()),
        }
        for each in variants
    ]
    table = pd.DataFrame(rows)
    st.table(table.loc[:, (table != "").any()], hide_index=True, border="horizontal")
    st.caption(
        f"Each is set against the leader. A test of that size, at a rate of {100 * rate:g}%, finds "
        f"such a difference 4 times in 5. {plain(model.origin)}"
    )


def _verdict(variants: list[Variant]) -> str:
    leader, runner_up = variants[:2]
    if runner_up.why_declined:
        return "Fewer than two of these can be scored."
    if close := sum(each.is_close for each in variants):
        others = counted(close, "other")
        return f"“{leader.title}” leads, but against {others} it is too close to call."
    return f"“{leader.title}” is likely to win."


def _against_leader(variant: Variant, leader: Variant) -> str:
    if variant.why_declined:
        return "No score"
    if variant is leader:
        return "Leader"
    return signed(variant.lift) + (", too close to call" if variant.is_close else "")
