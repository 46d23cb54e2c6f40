"""How the inner loops are compiled.

They allocate nothing, so they do without reference counting, which would take most of their time.
"""

from typing import Any

import numpy as np

from cfx_core.compiling import compiled

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False}
# An entry from Python takes longer to compile than most of these functions do.
_NO_ENTRY: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}

kernel = compiled(**_OPTIONS)
# Only kernels may call these two kinds.
inner = compiled(**_OPTIONS, **_NO_ENTRY)
inlined = compiled(forceinline=True, **_OPTIONS, **_NO_ENTRY)


@inlined
def copy_to(source: np.ndarray, target: np.ndarray) -> None:
    for at in range(len(source)):
        target[at] = source[at]


@inlined
def larger(first: float, second: float) -> float:
    """`max` in one instruction, since it need not mind NaN."""
    return first if first > second else second
