"""exp and log to within a few percent, read off a float's bits. They only steer the search.

They are many times faster than the library's, and the same on every machine.
"""

import math

import numpy as np

from cfx_core.tabular.trees.kernels import inlined, larger

_LOG_2 = math.log(2)


@inlined
def exp(power: float) -> np.float32:
    power = -larger(-larger(power, -40.0), -40.0)
    return np.int32(power * (2**23 / _LOG_2) + 127 * 2**23).view(np.float32)


@inlined
def log_ratio(over: float, under: float) -> float:
    return (np.float32(over).view(np.int32) - np.float32(under).view(np.int32)) * (_LOG_2 / 2**23)
