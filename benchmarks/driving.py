"""Starting and driving the dashboard, for the browser tests and the browser benchmarks.

While it redraws, Streamlit may show an element twice, old and new. So locators take `.first`.
"""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

# Set CFX_COMMAND to drive an installed `cfx` instead of the checkout's.
COMMAND = os.environ.get("CFX_COMMAND") or shutil.which("cfx", path=Path(sys.executable).parent)
GRAPH_VIEW = ".st-key-graph_view .view"
HOME_VIEW = ".st-key-home_graph .view"
LEARN_VIEW = ".st-key-learn_graph .view"
# Gives the screen position of a node, or of the middle of an edge.
SPOT = """(root, ids) => {
    const { network } = root.view, box = root.getBoundingClientRect();
    const spots = ids.map((id) => network.canvasToDOM(network.getPosition(id)));
    return ["x", "y"].map((axis) => box[axis] + 1 + (spots[0][axis] + spots.at(-1)[axis]) / 2);
}"""


def launch_chromium(playwright):
    """The system's Chromium, or None where there is none."""
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    path = next(found, None)
    flags = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.*"]
    return path and playwright.chromium.launch(executable_path=path, args=flags)


def database_in(folder):
    """Where a server that runs from `folder` keeps its studies."""
    return f"sqlite:///{Path(folder).resolve() / 'studies.sqlite'}"


@contextmanager
def serve(command, folder, share=None, environment=None):
    """Run the dashboard from `folder`, and yield its address once it answers. Then kill it."""
    host = share or "127.0.0.1"
    with socket.create_server((host, 0)) as free:
        port = free.getsockname()[1]
    arguments = [command, "--port", str(port), "--no-browser", *(["--share", share] * bool(share))]
    settings = os.environ | {"CFX_DATABASE_URL": database_in(folder)} | (environment or {})
    log = Path(folder) / "server.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            arguments, cwd=folder, env=settings, stdout=output, stderr=output
        )
    try:
        for _ in range(1200):
            with suppress(OSError), socket.create_connection((host, port)):
                break
            assert process.poll() is None, log.read_text()
            time.sleep(0.05)
        yield f"http://{host}:{port}"
    finally:
        process.kill()
        process.wait()


def settle(page):
    """Wait until Streamlit has finished drawing."""
    page.wait_for_timeout(250)
    page.locator("[data-testid=stApp][data-test-script-state=notRunning]").wait_for(timeout=90_000)


def choose(page, label, option):
    """Pick `option` in the select box called `label`."""
    box = page.get_by_role("combobox", name=label)
    box.click()
    box.fill(option)
    page.get_by_role("option", name=option, exact=True).click()
    settle(page)


def upload(page, key, path):
    """Put a file in the upload box with this widget key."""
    page.locator(f".st-key-{key} input[type=file]").set_input_files(path)
    settle(page)


def spot(page, *nodes, view=GRAPH_VIEW):
    """Where a node, or the middle of an edge, is on the screen once the camera is still."""
    page.wait_for_timeout(400)
    return page.locator(view).evaluate(SPOT, list(nodes))


def click_in_graph(page, *nodes):
    """Click a node, or an edge, of the home page's graph."""
    settle(page)
    page.mouse.click(*spot(page, *nodes, view=HOME_VIEW))


def ready(page, number):
    """Wait until this item of a study is showing and takes a rating."""
    page.locator(f'.ballot[data-number="{number}"][aria-busy=false]').wait_for()
    return page
