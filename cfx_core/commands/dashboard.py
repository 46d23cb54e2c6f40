"""`cfx`: serve the dashboard on this computer."""

import runpy
import sys
from argparse import ArgumentParser, Namespace

from cfx_core.locations import APP_FOLDER


def register(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, help="the dashboard's port (default: 8501 or the next)")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser window")
    parser.set_defaults(run=run)


def run(options: Namespace) -> int:
    # Flags outrank any Streamlit settings in the user's environment or working folder.
    flags = ["--server.address=127.0.0.1", "--browser.gatherUsageStats=false"]
    if options.port is not None:
        flags.append(f"--server.port={options.port}")
    if options.no_browser:
        flags.append("--server.headless=true")
    # As `python -m streamlit` would, but in this process: the engine never imports the dashboard.
    sys.argv = ["cfx", "run", str(APP_FOLDER / "app.py"), *flags]
    runpy.run_module("streamlit", run_name="__main__")
    return 0
