import gzip
import socket
import time
from itertools import repeat

import pytest

from cfx_core.ads.landing.fetch import MOST_REDIRECTS, FetchedPage, fetch_page
from cfx_core.errors import InputError
from tests.ads.landing_site import running_site


@pytest.fixture(autouse=True)
def site():
    with running_site() as site:
        yield site


def test_a_page_comes_through_redirects_in_its_own_encoding_and_alone(site):
    html = '<p>Сапоги<img src="/a.jpg"><link rel="stylesheet" href="/a.css">'
    headers = {"Content-Type": "text/html; charset=koi8-r", "Content-Encoding": "gzip"}
    address = site.serve("/boots", [gzip.compress(html.encode("koi8-r"))], headers=headers)
    endless_body = repeat(b" " * 1000)
    start = site.serve("/ad", endless_body, 302, {"Location": "/boots"})
    assert fetch_page(f" {start} ") == FetchedPage(address, 200, html)
    assert site.requests == ["/ad", "/boots"]


def test_a_missing_page_keeps_its_status(site):
    assert fetch_page(site.serve("/gone", [b"<h1>Sorry</h1>"], 404)).status == 404


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_this_computer_is_refused_and_sees_no_request(site, host):
    site.serve("/secret", [b"<p>Secret"])
    with pytest.raises(InputError, match="private network"):
        fetch_page(f"http://{host}:{site.server_port}/secret")
    assert site.requests == []


def test_a_redirect_to_this_computer_is_refused(site):
    site.serve("/secret", [b"<p>Secret"])
    site.serve("/second", status=307, headers={"Location": f"{site.local}/secret"})
    with pytest.raises(InputError, match="private network"):
        fetch_page(site.serve("/first", status=302, headers={"Location": "/second"}))
    assert site.requests == ["/first", "/second"]


@pytest.mark.parametrize(
    "found", ["10.0.0.7", "192.168.0.7", "169.254.0.7", "100.64.0.7", "fd00::7", "::ffff:10.0.0.7"]
)
def test_a_name_for_a_private_address_is_refused_before_any_socket_is_made(monkeypatch, found):
    family, sockets = socket.AF_INET6 if ":" in found else socket.AF_INET, []

    def no_socket(*args):
        sockets.append(args)
        raise OSError

    monkeypatch.setattr(socket, "socket", no_socket)
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: [(family, 1, 6, "", (found, 443))])
    with pytest.raises(InputError, match="private network"):
        fetch_page("intranet.example/boots")
    assert sockets == []


def test_neither_a_proxy_nor_stored_passwords_are_used(site, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("default login me password secret")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("http_proxy", site.local)
    fetch_page(site.serve("/boots", [b"<p>Boots"]))
    assert site.requests == ["/boots"]  # a proxy is asked for the whole address
    assert "Authorization" not in site.last_headers


def test_redirects_end(site):
    with pytest.raises(InputError, match="redirects more than"):
        fetch_page(site.serve("/loop", status=302, headers={"Location": "/loop"}))
    assert len(site.requests) == MOST_REDIRECTS + 1


def test_an_endless_page_and_one_that_unpacks_too_far_are_refused(site):
    packed = gzip.compress(b" " * 20_000_001, 1)
    for address in (
        site.serve("/endless", repeat(b" " * 2**16)),
        site.serve("/packed", [packed], headers={"Content-Encoding": "gzip"}),
    ):
        with pytest.raises(InputError, match="limit of 20 MB"):
            fetch_page(address)


def test_a_page_that_trickles_is_given_up(site):
    trickle = (time.sleep(0.01) or b" " for _ in repeat(None))
    with pytest.raises(InputError, match="did not arrive within"):
        fetch_page(site.serve("/slow", trickle), seconds=0.2)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ({"status": 403}, "turned CFX away"),
        ({"headers": {"Content-Type": "application/pdf"}}, "not to a web page"),
        ({"headers": {"Content-Length": "999"}}, "broke off"),
        ({"status": 302, "headers": {"Location": "mailto:a@shop.example"}}, "not a web address"),
    ],
)
def test_an_answer_that_is_no_page_names_its_cause(site, answer, cause):
    with pytest.raises(InputError, match=cause):
        fetch_page(site.serve("/boots", [b"<p>"], **answer))


@pytest.mark.parametrize("typed", ["", "walking boots", "file:///page.html", "me:pw@shop.example"])
def test_what_is_no_web_address_is_refused(typed):
    with pytest.raises(InputError, match="Give a web address"):
        fetch_page(typed)
