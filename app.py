"""The dashboard's navigation."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.types import ASGIApp

from cfx_core.jobs import cancel_all_jobs
from cfx_core.locations import ASSETS
from pages.parts.browser import with_browser_cookie
from pages.parts.loading import start_loading

_LOADING = start_loading()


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
    _LOADING.join()
    page.run()


@asynccontextmanager
async def _lifespan(app: st.App) -> AsyncIterator[None]:
    try:
        yield
    finally:
        cancel_all_jobs()


def _only_own_hosts(app: ASGIApp) -> ASGIApp:
    """Keep out a site that points its own name at this computer. Streamlit checks only sockets."""
    return TrustedHostMiddleware(app, st.get_option("server.allowedHosts") or None)


_MIDDLEWARE = [Middleware(_only_own_hosts), Middleware(with_browser_cookie)]
# As a callable, so that a deep link on a fresh server also goes through the navigation.
app = st.App(main, lifespan=_lifespan, middleware=_MIDDLEWARE)
