"""The app's address as the visitor's browser sees it, and links to it."""

from urllib.parse import urlsplit

import segno
import streamlit as st

_OWN_COMPUTER = (None, "localhost", "127.0.0.1", "::1")


def site() -> str:
    """The address without its page."""
    return (st.context.url or "").rpartition("/")[0]


def is_shared() -> bool:
    """Whether the app's address can be opened from another computer."""
    return urlsplit(site()).hostname not in _OWN_COMPUTER


def note_if_unshared() -> None:
    """Say how to let others in, if links work on this computer alone."""
    if not is_shared():
        st.info(
            "Links work on this computer alone. To let a team in on your local network, stop CFX "
            "and start it with `cfx --share`. Your studies will still be there.",
            icon=":material/computer:",
        )


def draw_link(link: str) -> None:
    """Show `link` with a button that copies it."""
    st.code(link, language=None, wrap_lines=True)


def draw_qr_code(link: str) -> None:
    """Show `link` for a phone's camera."""
    picture = segno.make_qr(link).png_data_uri(scale=10, border=3)
    st.image(picture, width=190, alt="A QR code of the link for raters")
