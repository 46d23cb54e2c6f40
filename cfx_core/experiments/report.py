"""An experiment's tables and the settings that made them: in memory, on disk and as downloads."""

import json
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import pandas as pd

from cfx_core.export import to_csv, to_excel, to_zip
from cfx_core.whole_files import write_together

_SETTINGS = "settings.json"
_DECIMALS = 6


@dataclass(frozen=True, eq=False)
class Report:
    """An experiment's settings, and its result tables by name."""

    settings: dict[str, Any]
    tables: dict[str, pd.DataFrame]

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Read the report that `save` wrote to `folder`."""
        tables = {path.stem: pd.read_csv(path) for path in sorted(folder.glob("*.csv"))}
        return cls(json.loads((folder / _SETTINGS).read_text("utf-8")), tables)

    def save(self, folder: Path) -> None:
        """Write a CSV file for each table, and settings.json, to `folder`."""
        folder.mkdir(parents=True, exist_ok=True)
        write_together({folder / name: text.encode() for name, text in self._files().items()})

    def as_zip(self) -> bytes:
        """The files of `save`, as one zip file."""
        return to_zip(self._files())

    def as_workbook(self) -> bytes:
        """An Excel file with a sheet for the settings and one for each table."""
        return to_excel({"settings": self.settings_table(), **self.tables})

    def settings_table(self) -> pd.DataFrame:
        """The settings as rows of a name and a value."""
        flat = pd.json_normalize(self.settings, sep=": ").iloc[0]
        values = [", ".join(map(str, x)) if isinstance(x, list) else str(x) for x in flat]
        return pd.DataFrame({"setting": flat.index, "value": values})

    def _files(self) -> dict[str, str]:
        files = {f"{name}.csv": to_csv(each.round(_DECIMALS)) for name, each in self.tables.items()}
        return files | {_SETTINGS: json.dumps(self.settings, indent=2, ensure_ascii=False) + "\n"}


def versions(*packages: str) -> dict[str, str]:
    """The installed versions of CFX, numpy and `packages`, by name."""
    return {name: version(name) for name in ("cfx", "numpy", *packages)}
