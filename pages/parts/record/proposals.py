"""What CFX proposes for a visitor's own table, and the one thing that it has to ask."""

from collections.abc import Hashable
from functools import partial

import streamlit as st

from cfx_core.tabular import Bundle, Question, Rules, features_in_use
from cfx_core.text import counted
from cfx_core.workers import here_if_quick
from pages.parts.controls import mirror
from pages.parts.jobs import job_result
from pages.parts.record.settings import Settings
from pages.parts.text import plain


def draw_proposed_rules(settings: Settings, bundle: Bundle, rules: Rules) -> None:
    """Draw one line, which opens on the rules that CFX proposed, each with its reason."""
    proposed = settings.source.bundle.suggestions
    if not proposed:
        return
    label = f"CFX proposed {counted(len(proposed), 'rule')}"
    with st.popover(label, icon=":material/rule:", type="tertiary", key="record_proposed"):
        st.caption("Untick one to undo it.")
        for each in proposed:
            st.checkbox(
                f"**{plain(each.words)}**: {plain(each.reason)}.",
                **mirror(
                    f"record_proposed_{each.key}",
                    each.is_in(rules, bundle.schema),
                    partial(settings.set_proposed, each),
                ),
            )


def ask_what_can_change(settings: Settings, bundle: Bundle, question: Question) -> None:
    """Ask about the features that answers use most, until the visitor says that they are done."""
    # The examples, and saved models, come with rules that someone has thought about.
    if not settings.source.outcome_id or settings.was_asked.value:
        return
    work = here_if_quick(
        lambda progress: features_in_use(
            bundle.explainer, bundle.table, question, progress=progress
        )
    )
    # The list holds still while it is being answered, so it does not follow the rules.
    inputs = (settings.grouped.explainer, question.target)
    in_use = job_result("record_in_use", inputs, work, wait_seconds=0, is_quiet=True)
    if not in_use:
        return
    labels = {feature.name: feature.label for feature in bundle.explainer.features}

    def set_changeable(name: Hashable, can_change: bool) -> None:
        settings.set_locked(name, not can_change)

    with st.container(border=True, gap="xsmall", key="record_can_change"):
        st.markdown("**Which of these can be changed?**")
        st.caption("Answers use them most. Untick any that is beyond reach.")
        with st.container(horizontal=True, gap="xsmall"):
            for name in in_use:
                st.checkbox(
                    plain(labels[name]),
                    **mirror(
                        f"record_can_change_{name}",
                        name not in question.rules.locked,
                        partial(set_changeable, name),
                    ),
                )
        st.button("Done", size="small", on_click=settings.was_asked.set, args=[True])
