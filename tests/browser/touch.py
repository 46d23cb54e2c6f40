"""Fingers on a small touch screen."""

MOVES = 6


class Phone:
    """Makes `page` a phone. Unlike a new context, it keeps the scripts that other tests loaded."""

    def __init__(self, page):
        self.page = page
        page.set_viewport_size({"width": 390, "height": 664})
        self._devtools = page.context.new_cdp_session(page)
        self._devtools.send("Emulation.setTouchEmulationEnabled", {"enabled": True})

    @property
    def scrolled(self):
        return self.page.get_by_test_id("stMain").evaluate("(main) => main.scrollTop")

    def tap(self, x, y):
        self._touch("touchStart", [(x, y)])
        self._touch("touchEnd", [])

    def swipe(self, *fingers):
        """Each finger is where it lands and how far it moves: (x, y, across, down)."""
        for move in range(MOVES + 1):
            share = move / MOVES
            places = [(x + across * share, y + down * share) for x, y, across, down in fingers]
            self._touch("touchMove" if move else "touchStart", places)
        self.page.wait_for_timeout(150)  # a finger that lifts while it moves flings the page
        self._touch("touchEnd", [])

    def _touch(self, kind, places):
        points = [{"x": x, "y": y} for x, y in places]
        self._devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
