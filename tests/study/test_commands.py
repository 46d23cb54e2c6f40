"""`cfx studies`, and the flags of `cfx --share`. No server starts here."""

import runpy
import socket
import sys
from types import SimpleNamespace
from unittest.mock import Mock

import psutil
import pytest
from streamlit import net_util

from cfx_core.cli import main
from tests.study.helpers import draft


@pytest.fixture
def streamlit_flags(monkeypatch):
    """Run `cfx` up to the start of Streamlit, and return the flags that it would get."""
    monkeypatch.setattr(runpy, "run_module", Mock())
    monkeypatch.setattr(sys, "argv", [])
    for lookup in ("get_external_ip", "get_internal_ip"):
        monkeypatch.setattr(net_util, lookup, Mock(side_effect=AssertionError("looked up")))
    return lambda *arguments: sys.argv if main(arguments) == 0 else None


def pretend_networks(monkeypatch, **addresses):
    cards = {
        name: [SimpleNamespace(family=socket.AF_INET, address=at)] for name, at in addresses.items()
    }
    states = {name: SimpleNamespace(isup=name != "down") for name in addresses}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: cards)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: states)
    monkeypatch.setattr(socket, "create_server", Mock())


def test_the_host_recovers_every_link(own_store, capsys):
    study = own_store.create("Spring", draft())
    rater = own_store.join(study.rate_key, "Sam")
    assert main(["studies", "--raters", "--site", "https://cfx.example/"]) == 0
    printed = capsys.readouterr().out
    for link in (
        f"rate?study={study.rate_key}",
        f"studies?results={study.results_key}",
        f"rate?rater={rater}",
    ):
        assert f"https://cfx.example/{link}\n" in printed


def test_by_default_it_is_not_shared_and_looks_up_no_address(streamlit_flags):
    assert "--server.address=127.0.0.1" in streamlit_flags("--no-browser")
    assert net_util.get_external_ip() is net_util.get_internal_ip() is None


def test_a_streamlit_that_cannot_be_kept_offline_is_refused(streamlit_flags, monkeypatch, capsys):
    monkeypatch.delattr(net_util, "get_external_ip")
    assert streamlit_flags("--no-browser") is None
    assert "cannot keep it offline" in capsys.readouterr().err


def test_sharing_picks_the_local_network_and_shows_its_address(
    streamlit_flags, monkeypatch, capsys
):
    pretend_networks(
        monkeypatch, own="127.0.0.1", down="192.168.0.2", box="172.17.0.1", wifi="10.0.0.7"
    )
    assert {"--server.address=10.0.0.7", "--server.port=8501"} <= set(streamlit_flags("--share"))
    printed = capsys.readouterr().out
    assert "http://10.0.0.7:8501" in printed and "172.17.0.1" in printed
    assert printed.count("█") > 100


def test_a_shared_dashboard_answers_to_its_address_and_its_computers_name(
    streamlit_flags, monkeypatch
):
    def hosts(*options):
        flags = [flag.partition("=") for flag in streamlit_flags(*options)]
        return [value for name, _, value in flags if name == "--server.allowedHosts"]

    pretend_networks(monkeypatch, wifi="10.0.0.7")
    monkeypatch.setattr(socket, "gethostname", lambda: "laptop")
    assert hosts("--share") == ["10.0.0.7", "laptop", "laptop.local"]
    assert hosts("--share", "0.0.0.0") == []


def test_sharing_never_picks_a_public_address(streamlit_flags, monkeypatch, capsys):
    pretend_networks(monkeypatch, own="127.0.0.1", internet="203.0.113.9")
    assert streamlit_flags("--share") is None
    assert "on no local network" in capsys.readouterr().err


def test_a_taken_port_or_a_bad_address_is_one_message(streamlit_flags, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert not streamlit_flags("--share", "127.0.0.1", "--port", str(taken.getsockname()[1]))
    assert not streamlit_flags("--share", "office")
    said = capsys.readouterr().err
    assert "the port is taken" in said and "not 'office'" in said
