"""`cfx`: serve the dashboard on this computer, or share it on the local network."""

import runpy
import socket
import sys
from argparse import ArgumentParser, Namespace
from importlib import import_module
from ipaddress import IPv4Address, IPv4Network

from cfx_core.errors import InputError
from cfx_core.locations import APP_FOLDER

LOOPBACK, USUAL_PORT = "127.0.0.1", 8501
# In order of preference. The last range is mostly used by containers and virtual machines.
_LOCAL_NETWORKS = [IPv4Network(each) for each in ("192.168.0.0/16", "10.0.0.0/8", "172.16.0.0/12")]


def register(parser: ArgumentParser) -> None:
    """Add the dashboard's options to the top-level `parser`."""
    parser.add_argument("--port", type=int, help="the dashboard's port (default: 8501 or the next)")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser window")
    parser.add_argument(
        "--share",
        nargs="?",
        const="",
        metavar="ADDRESS",
        help="let others on the local network open the dashboard, at this IPv4 address of the "
        "computer (default: its address on that network)",
    )
    parser.set_defaults(run=run)


def run(options: Namespace) -> int:
    """Serve the dashboard with the parsed `options` until it is stopped. Returns the exit code."""
    address, port = LOOPBACK, options.port
    if options.share is not None:
        # Links that were handed out must work next time too, so a taken port is an error.
        address, port = _address_to_share(options.share), port or USUAL_PORT
        _require_free(address, port)
        _announce(address, port)
    # Flags outrank any Streamlit settings in the user's environment or working folder.
    flags = [f"--server.address={address}", "--browser.gatherUsageStats=false"]
    flags += [f"--server.allowedHosts={name}" for name in _own_host_names(address)]
    if port is not None:
        flags.append(f"--server.port={port}")
    if options.no_browser:
        flags.append("--server.headless=true")
    _stop_address_lookups()
    # As `python -m streamlit` would, but in this process: the engine never imports the dashboard.
    sys.argv = ["cfx", "run", str(APP_FOLDER / "app.py"), *flags]
    runpy.run_module("streamlit", run_name="__main__")
    return 0


def _own_host_names(address: str) -> list[str]:
    """What a browser may call the server at `address`. None at 0.0.0.0, where a proxy names it."""
    if IPv4Address(address).is_unspecified:
        return []
    if IPv4Address(address).is_loopback:
        return [address, "localhost"]
    computer = socket.gethostname()
    return [address, computer, f"{computer.partition('.')[0]}.local"]


def _stop_address_lookups() -> None:
    """Keep Streamlit from asking the internet for this computer's address.

    It does that for its banner and whenever a page of another origin connects, and no setting
    stops it.
    """
    net_util = import_module("streamlit.net_util")
    for lookup in ("get_external_ip", "get_internal_ip"):
        if not hasattr(net_util, lookup):
            raise InputError(
                f"This version of Streamlit has no `net_util.{lookup}`, so CFX cannot keep it "
                "offline. Upgrade CFX, or install an earlier Streamlit."
            )
        setattr(net_util, lookup, lambda: None)


def _address_to_share(given: str) -> str:
    if given:
        try:
            return str(IPv4Address(given))
        except ValueError:
            raise InputError(
                f"--share takes an address like 192.168.1.20, not '{given}'."
            ) from None
    found = _local_addresses()
    if not found:
        raise InputError("This computer is on no local network. Join one, or give --share ADDRESS.")
    if others := found[1:]:
        print(f"On the wrong network? Give --share one of these instead: {', '.join(others)}")
    return found[0]


def _local_addresses() -> list[str]:
    import psutil

    running = {name for name, state in psutil.net_if_stats().items() if state.isup}
    own = [
        each.address
        for name, addresses in psutil.net_if_addrs().items()
        for each in addresses
        if name in running and each.family == socket.AF_INET
    ]
    return [each for network in _LOCAL_NETWORKS for each in own if IPv4Address(each) in network]


def _require_free(address: str, port: int) -> None:
    try:
        socket.create_server((address, port)).close()
    except (OSError, OverflowError):
        raise InputError(
            f"Cannot share at {address}:{port}. Either that address is not this computer's, or "
            "the port is taken: stop the other CFX, or give --port."
        ) from None


def _announce(address: str, port: int) -> None:
    import segno

    if IPv4Address(address).is_unspecified:
        print(f"CFX is shared on port {port} of every network that this computer is on.")
    else:
        site = f"http://{address}:{port}"
        print(f"CFX is shared. On the same network, open {site} or scan this:")
        # The compact QR code uses block characters, which a Windows code page may lack.
        segno.make_qr(site).terminal(compact=sys.stdout.encoding.lower() == "utf-8", border=2)
    print("Anyone who can reach it can use it. A study opens only by its links.", flush=True)
