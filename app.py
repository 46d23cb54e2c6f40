"""The dashboard's navigation."""

from importlib import import_module
from threading import Thread

import streamlit as st

from cfx_core.locations import ASSETS
from pages.parts.jobs import RUNNER

# The libraries load while the browser starts.
_LOADING = Thread(target=import_module, args=["cfx_core.tabular.examples"])
_LOADING.start()


def main() -> None:
    st.set_page_config(page_icon=str(ASSETS / "icon.svg"), layout="wide")
    st.logo(str(ASSETS / "logo.svg"), size="large")
    pages = [
        st.Page("pages/home.py", title="Home", icon=":material/home:", default=True),
        st.Page("pages/record.py", title="Tweak a record", icon=":material/tune:"),
        st.Page("pages/graph.py", title="Explain a node", icon=":material/hub:"),
        st.Page("pages/ads.py", title="Improve an ad", icon=":material/campaign:"),
        st.Page("pages/studies.py", title="Studies", icon=":material/groups:"),
        st.Page("pages/rate.py", title="Rate", icon=":material/thumbs_up_down:"),
        st.Page("pages/learn.py", title="Learn", icon=":material/school:"),
        st.Page("pages/experiments.py", title="Experiments", icon=":material/experiment:"),
    ]
    page = st.navigation(pages, position="top")
    _LOADING.join()  # two threads that import one library at once can see it half made
    with RUNNER.urgently():
        page.run()


# As a callable, so that a deep link on a fresh server also goes through the navigation.
app = st.App(main)
