"""How the inner loops are compiled.

They allocate nothing, so they do without reference counting, which would take most of their time.
"""

from typing import Any

from cfx_core.compiling import compiled

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False}

kernel = compiled(**_OPTIONS)
inlined = compiled(forceinline=True, **_OPTIONS)
