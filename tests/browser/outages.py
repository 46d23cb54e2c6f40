"""A server that a test can kill, behind a proxy on loopback that it can cut."""

import socket
import time
from contextlib import ExitStack, suppress
from threading import Thread
from urllib.parse import urlsplit

from benchmarks.driving import COMMAND, serve

SESSION_SECONDS = 1


class FragileServer:
    """Its `address` and its database stay the same through every cut and restart."""

    def __init__(self, folder):
        self.folder = folder
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self._server, self._port = ExitStack(), None
        self._sockets, self._is_cut = [], False
        Thread(target=self._accept, daemon=True).start()

    def start(self):
        expiry = {"STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL": str(SESSION_SECONDS)}
        address = self._server.enter_context(serve(COMMAND, self.folder, environment=expiry))
        self._port = urlsplit(address).port

    def kill(self):
        self._port = None
        self._server.close()

    def cut(self):
        self._is_cut = True
        while self._sockets:
            _hang_up(self._sockets.pop())

    def restore(self):
        self._is_cut = False

    def outlast_sessions(self):
        """Stay cut until the server has forgotten every session."""
        self.cut()
        time.sleep(SESSION_SECONDS + 1)
        self.restore()

    def close(self):
        self.cut()
        self.kill()
        _hang_up(self._listener)

    def _accept(self):
        with suppress(OSError):  # the listener was closed
            while True:
                self._join(self._listener.accept()[0])

    def _join(self, browser):
        server = socket.socket()
        if self._is_cut or not self._port or server.connect_ex(("127.0.0.1", self._port)):
            _hang_up(browser)
            server.close()
            return
        self._sockets += [browser, server]
        for ends in ((browser, server), (server, browser)):
            Thread(target=_pass_on, args=ends, daemon=True).start()


def _pass_on(source, sink):
    with suppress(OSError):
        while data := source.recv(2**16):
            sink.sendall(data)
    _hang_up(sink)


def _hang_up(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
    connection.close()
