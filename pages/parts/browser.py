"""Tells browsers apart, by a cookie that no script can read and nobody can guess."""

import secrets
from hashlib import sha256

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

COOKIE = "cfx_browser"
_LIFETIME_SECONDS = 400 * 24 * 3600  # the longest that browsers allow; each visit renews it


def browser_id() -> str | None:
    """The hash of this visitor's cookie, or None if they have none. Only the hash is stored."""
    secret = st.context.cookies.get(COOKIE)
    return sha256(secret.encode()).hexdigest() if secret and isinstance(secret, str) else None


def with_browser_cookie(app: ASGIApp) -> ASGIApp:
    """Middleware that sends the cookie with every page."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.append("set-cookie", _cookie(HTTPConnection(scope)))
                headers["cache-control"] = "private, no-cache"  # or a proxy might hand it on
            await send(message)

        is_page = scope["type"] == "http" and _asks_for_page(HTTPConnection(scope))
        await app(scope, receive, send_with_cookie if is_page else send)

    return serve


def _asks_for_page(request: HTTPConnection) -> bool:
    # Another site's form or frame comes without the cookie, and must not get it replaced.
    is_in_frame = request.headers.get("sec-fetch-dest", "document") != "document"
    wants_html = "text/html" in request.headers.get("accept", "")
    return request.scope["method"] == "GET" and wants_html and not is_in_frame


def _cookie(request: HTTPConnection) -> str:
    known = request.cookies.get(COOKIE, "")
    secret = known if known.isascii() and known.isalnum() else secrets.token_hex(32)
    is_https = request.headers.get("x-forwarded-proto", request.url.scheme) == "https"
    cookie = f"{COOKIE}={secret}; Max-Age={_LIFETIME_SECONDS}; Path=/; HttpOnly; SameSite=Lax"
    return f"{cookie}; Secure" if is_https else cookie
