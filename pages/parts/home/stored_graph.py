"""The stored picture that Home's graph opens on."""

from typing import Any

from cfx_core.locations import ASSETS

OPENING = ASSETS / "experiments" / "home-graph.json"

# Its "scene", its "sentence", its "status" (None for changes by hand) and any "notes".
Picture = dict[str, Any]
