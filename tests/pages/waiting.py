import time


def settled(app):
    """Run again until no progress bar is left, as a browser does."""
    deadline = time.monotonic() + 120
    while app.get("progress") and time.monotonic() < deadline:
        time.sleep(0.1)
        app.run()
    assert not app.exception and not app.get("progress")
    return app
