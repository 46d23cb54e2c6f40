"""The choices on the record page that its address holds."""

from typing import Any

import numpy as np

from cfx_core.tabular import ADDITIVE_COSTS, KINDS, LARGEST_NUMBER, rules_table
from pages.parts.links import Address, Reader, list_of, number, one_of, optional, yes_or_no
from pages.parts.record.settings import Settings

TABS = ["Options", "Compare", "Batch", "Model"]
ANY_NUMBER = number(-LARGEST_NUMBER, LARGEST_NUMBER)
_DATA = ["Diabetes patient", "Breast cancer", "Your own data"]
_RULES: dict[str, Reader] = {
    "change": one_of([rules_table.FREELY, *rules_table.DIRECTIONS]),
    **dict.fromkeys(rules_table.NUMBER_COLUMNS, optional(ANY_NUMBER)),
    **dict.fromkeys(rules_table.LIST_COLUMNS, optional(list_of(str))),
    "formula": optional(str),
}


def open_address() -> Address:
    """With the choices that come before there is a model."""
    address = Address("record", bound=["data"])
    data = address.keep("data", "data", _DATA[0], one_of(_DATA), stays=True)
    address.keep("model", "record_model_kind", "forest", one_of(KINDS))
    address.keep("tab", "record_tab", TABS[0], one_of(TABS))
    address.is_private = data == _DATA[-1]
    return address


def keep_settings(address: Address, settings: Settings) -> None:
    suggested = settings.suggestions
    readers = {
        "groups": list_of(one_of(suggested.groups)),
        "categories": list_of(one_of(suggested.categories)),
        "cost": one_of(ADDITIVE_COSTS),
        "max_changes": optional(number(0, 10**6)),
        "probability": optional(number(0, 100)),
        "typicality": number(0.0, 1.0),
        "round_values": yes_or_no,
        "time_limit": number(1, 10),
        "view": str,
        "epsilon": number(0.0, 1.0),
        "talks_cost": str,
    }
    for name, read in readers.items():
        address.keep(name, settings.source.key(name), settings.default(name), read)
    _keep_rules(address, settings)


def _keep_rules(address: Address, settings: Settings) -> None:
    usual, table = settings.usual_rules_table.to_dict(), settings.rules_table.to_dict()
    for column, read in _RULES.items():
        for name, cell in table[column].items():
            current, default = _cell(cell), _cell(usual[column][name])
            if (value := address.value(f"{column}.{name}", current, default, read)) != current:
                settings.edit(name, column, value)
                settings.redraw_table()


def _cell(value: Any) -> Any:
    """The editor has several ways to say that a cell is empty."""
    return None if value in ("", []) or (isinstance(value, float) and np.isnan(value)) else value
