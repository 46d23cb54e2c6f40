"""How the inner loops are compiled.

They allocate nothing, so they do without reference counting, which would take most of their time.
"""

from typing import Any

from numba import njit

_OPTIONS: dict[str, Any] = {"cache": True, "nogil": True, "error_model": "numpy", "_nrt": False}

kernel = njit(**_OPTIONS)
inlined = njit(forceinline=True, **_OPTIONS)
