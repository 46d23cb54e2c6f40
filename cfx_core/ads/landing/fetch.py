"""Fetches a landing page from the public web. Call it only when the user has asked for that page.

requests-hardened looks up the host of each request, redirects included, refuses a private or local
address, and connects to the very address that it checked.
"""

import re
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass
from threading import Event, Thread
from time import monotonic
from typing import Any

import requests
import urllib3
from requests_hardened import Config, HTTPSession
from requests_hardened.ip_filter import InvalidIPAddress

from cfx_core import guards
from cfx_core.ads.landing.markup import HOW_TO_SAVE
from cfx_core.ads.landing.reader import decode_page
from cfx_core.errors import InputError
from cfx_core.jobs import Progress, no_progress

MOST_SECONDS, MOST_REDIRECTS = 20, 8
_PIECE_BYTES = 2**16
_HEADERS = {
    # Some sites keep another page for phones, where most ads are seen.
    "User-Agent": "Mozilla/5.0 (Linux; Android; Mobile) CFX",
    "Accept": "text/html, application/xhtml+xml",
}
_TURNED_AWAY = (401, 403, 406, 429)  # these say more about CFX than about what visitors get
_CAUSES: dict[type[Exception] | tuple[type[Exception], ...], str] = {
    InvalidIPAddress: "The address leads to this computer or a private network, which CFX never "
    "contacts.",
    requests.TooManyRedirects: f"The address redirects more than {MOST_REDIRECTS} times.",
    requests.exceptions.SSLError: "The site's certificate could not be verified.",
    ValueError: "The address, or one that it redirects to, is not a web address.",
    (OSError, urllib3.exceptions.HTTPError): "The site could not be reached, or broke off.",
}


@dataclass(frozen=True)
class FetchedPage:
    """A page's `html`, with the `address` at the end of any redirects and its HTTP `status`."""

    address: str
    status: int
    html: str


def fetch_page(
    address: str, progress: Progress = no_progress, *, seconds: float = MOST_SECONDS
) -> FetchedPage:
    """Return the page at `address`. None of its pictures, styles or scripts is fetched.

    Args:
        address: As people type it: "https://" may be left out.
        progress: Told of the wait, which it may cancel.
        seconds: The limit on the whole fetch, however slowly the site answers.

    Raises:
        InputError: If the page cannot or may not be fetched. The message says why.
    """
    url, given_up = _web_address(address), Event()
    outcome: Future[FetchedPage] = Future()

    def download() -> None:
        try:
            outcome.set_result(_download(url, seconds, given_up))
        except Exception as error:
            outcome.set_exception(error)

    # A socket's timeout holds for each read and not for their sum, nor for looking up a name.
    started = monotonic()
    Thread(target=download, name="cfx-fetch", daemon=True).start()
    try:
        while (waited := monotonic() - started) < seconds:
            progress(waited / seconds, "Fetching the page")
            if wait([outcome], timeout=min(0.2, seconds - waited)).done:
                return _explained(outcome)
    finally:
        given_up.set()
    raise InputError(f"The page did not arrive within {seconds:g} seconds. {HOW_TO_SAVE}")


def _web_address(typed: str) -> str:
    address = typed.strip()
    url = address if re.match(r"[a-z][a-z0-9+.-]*://", address, re.I) else f"https://{address}"
    with suppress(ValueError):
        parts = urllib3.util.parse_url(url)
        if parts.scheme in ("http", "https") and parts.host and not parts.auth:
            return url
    raise InputError("Give a web address such as https://example.com/boots, with no password.")


def _explained(outcome: Future[FetchedPage]) -> FetchedPage:
    error = outcome.exception()
    if not isinstance(error, InputError):
        for kind, cause in _CAUSES.items():
            if isinstance(error, kind):
                raise InputError(f"{cause} {HOW_TO_SAVE}") from error
    return outcome.result()


def _download(url: str, seconds: float, given_up: Event) -> FetchedPage:
    def before_the_body(response: requests.Response, **_: Any) -> None:
        if response.is_redirect or given_up.is_set():
            response.close()  # requests would read a redirect's body, however long
        if given_up.is_set():
            raise TimeoutError

    guard = Config(
        ip_filter_enable=True,
        ip_filter_allow_loopback_ips=False,
        never_redirect=False,
        default_timeout=(seconds + 1, seconds + 1),
    )
    with HTTPSession(guard) as session:
        session.trust_env = False  # a proxy would evade the guard, and .netrc holds passwords
        session.max_redirects = MOST_REDIRECTS
        hooks = {"response": before_the_body}
        with session.get(url, headers=_HEADERS, hooks=hooks, stream=True) as response:
            _require_a_page(response)
            body = bytearray()
            while piece := response.raw.read1(_PIECE_BYTES, decode_content=True):
                body += piece
                guards.LANDING_PAGE.check(len(body))
                if given_up.is_set():
                    raise TimeoutError
    html = decode_page(bytes(body), response.headers.get("Content-Type"))
    return FetchedPage(response.url, response.status_code, html)


def _require_a_page(response: requests.Response) -> None:
    if response.status_code in _TURNED_AWAY:
        raise InputError(f"The site turned CFX away ({response.status_code}). {HOW_TO_SAVE}")
    if response.ok and "html" not in response.headers.get("Content-Type", "html").lower():
        raise InputError("The address leads to a file or a picture, not to a web page.")
