"""The stored picture that Home's graph opens on."""

from typing import Any

from cfx_core.locations import ASSETS

OPENING = ASSETS / "experiments" / "home-graph.json"

Picture = dict[str, Any]  # its "sentence", its "status" (None for changes by hand), its "scene"
