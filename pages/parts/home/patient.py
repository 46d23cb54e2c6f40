"""Home's table example: the talk's patient, with three values to move."""

from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from cfx_core.tabular import examples, wording
from pages.parts.checks import (
    number,
)
from pages.parts.controls import Choice, Control
from pages.parts.links import Address
from pages.parts.memory import remembered
from pages.parts.record.charts import draw_shift
from pages.parts.record.sources import DIABETES, shared_example
from pages.parts.text import plain, status_badge, synthetic_badge


def draw_patient(address: Address, badges: DeltaGenerator) -> None:
    """Draw the patient's sliders and his answer, with its badges in `badges`."""
    bundle = shared_example(DIABETES)
    features = {feature.name: feature for feature in bundle.explainer.features}
    record: dict[str, Any] = dict(examples.PATIENT)
    with st.container(horizontal=True, gap="medium", wrap=False):
        for name in ("age", "exercise level", "fat level"):
            feature, label, start = features[name], name.split()[0].capitalize(), record[name]
            if feature.is_category:
                level = Choice("home", name, feature.categories, start)
                address.keep(level)
                record[name] = level.draw(st.select_slider, label)
            else:
                least, most = int(feature.low), int(feature.high)
                amount = Control("home", name, start, number(least, most))
                address.keep(amount)
                record[name] = st.slider(label, least, most, **amount.widget())

    result = remembered(
        "home_patient",
        tuple(record.values()),
        lambda: bundle.explainer.explain(record, bundle.target, rules=bundle.rules),
    )
    with st.container(key="home_patient_answer"):
        st.markdown(f"**{plain(wording.sentence(result, bundle.outcome))}**")
    draw_shift(result, result.tweaks[0].prediction if result.tweaks else None, key="home_shift")
    with badges:
        status_badge(result.status)
        synthetic_badge()
