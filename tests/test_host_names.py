"""A site that points its own name at the user's computer gets nothing from a real server."""

from base64 import b64encode
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from benchmarks.driving import COMMAND, serve


def statuses(address, name):
    """Of a page and of a WebSocket that are asked for at `address` by the host `name`."""
    server = urlsplit(address)
    page = {"Host": f"{name}:{server.port}", "Origin": f"http://{name}:{server.port}"}
    socket = page | {
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": b64encode(bytes(16)),
    }
    found = []
    for path, headers in (("/", page), ("/_stcore/stream", socket)):
        with closing(HTTPConnection(server.hostname, server.port, timeout=60)) as connection:
            connection.request("GET", path, headers=headers)
            found.append(connection.getresponse().status)
    return found


@pytest.mark.parametrize("share", [None, "127.0.0.1"], ids=["plain", "shared"])
def test_the_dashboard_answers_only_to_its_own_names(tmp_path, share):
    with serve(COMMAND, tmp_path, share) as address:
        assert statuses(address, "127.0.0.1") == statuses(address, "localhost") == [200, 101]
        for foreign in ("foreign.example", "localhost.foreign.example"):
            assert statuses(address, foreign) == [400, 400]
