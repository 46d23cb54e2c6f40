"""What to call each record, so that its owner can find it in their own file."""

import pandas as pd

from cfx_core.tables import id_column, row_numbers
from cfx_core.tabular.explainer import TabularExplainer
from cfx_core.tabular.reporting.wording import show


class RecordNames:
    """Each record's own id or else its row. `names[position]` is "loan A17" or "Row 18".

    Attributes:
        id_column: The records' own column of ids, or None.
        rows: Each record's row in the user's file, where the header is row 1.
        values: The ids, or else those rows.
    """

    def __init__(self, records: pd.DataFrame, explainer: TabularExplainer) -> None:
        used = [column for feature in explainer.features for column in feature.columns]
        self.id_column, self.rows = id_column(records, used), row_numbers(records)
        self.values = self.rows if self.id_column is None else records[self.id_column].tolist()

    def __getitem__(self, position: int) -> str:
        own = self.values[position]
        return f"Row {own}" if self.id_column is None else f"{self.id_column} {show(own)}"
