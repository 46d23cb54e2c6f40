"""A web site on loopback, for tests of fetching. Nothing else can be looked up or reached."""

import socket
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from requests_hardened import ip_filter_adapter

LOOPBACK, PUBLIC_NAME = "127.0.0.1", "shop.example"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.server.last_headers = self.headers
        status, headers, pieces = self.server.answers[self.path]
        with suppress(OSError):  # the client may hang up
            self.send_response(status)
            for name, value in ({"Content-Type": "text/html"} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            for piece in pieces:
                self.wfile.write(piece)

    def log_message(self, *_):
        pass


class Site(ThreadingHTTPServer):
    """At `public` it passes for a site on the web. At `local` it meets the real guard."""

    def __init__(self):
        super().__init__((LOOPBACK, 0), Handler)
        self.answers, self.requests = {}, []
        self.public = f"http://{PUBLIC_NAME}:{self.server_port}"
        self.local = f"http://{LOOPBACK}:{self.server_port}"

    def serve(self, path, pieces=(), status=200, headers=None):
        self.answers[path] = (status, headers or {}, pieces)
        return self.public + path


@contextmanager
def running_site():
    guard, look_up = ip_filter_adapter.filter_host, socket.getaddrinfo

    def guard_but_for_one_name(host, *args, **options):
        return LOOPBACK if host == PUBLIC_NAME else guard(host, *args, **options)

    def look_up_only_loopback(host, *args, **options):
        if host not in (LOOPBACK, "localhost"):
            raise socket.gaierror
        return look_up(LOOPBACK, *args, **options)

    with Site() as site, pytest.MonkeyPatch.context() as patch:
        patch.setattr(ip_filter_adapter, "filter_host", guard_but_for_one_name)
        patch.setattr(socket, "getaddrinfo", look_up_only_loopback)
        Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield site
        finally:
            site.shutdown()
