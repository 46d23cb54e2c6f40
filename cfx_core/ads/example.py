"""The model of the synthetic ads. `python -m cfx_core.ads.example` remakes their table."""

import io
from dataclasses import replace
from functools import cache
from pathlib import Path
from threading import Lock

import pandas as pd
import sklearn
from joblib import Memory
from platformdirs import user_cache_path

from cfx_core.ads import catalogue, model
from cfx_core.ads.model import AdModel, fit_bundle
from cfx_core.locations import ASSETS
from cfx_core.tabular import Bundle

TABLE = ASSETS / "ads" / "synthetic.parquet"
_BUILDING = Lock()


def example_model() -> AdModel:
    """The model of the synthetic ads: trained once, cached on disk, and shared."""
    with _BUILDING:
        return _example_model()


@cache
def _example_model() -> AdModel:
    sources = [Path(str(module.__file__)).read_text("utf-8") for module in (catalogue, model)]
    fit = Memory(user_cache_path("cfx"), verbose=0).cache(_fit)
    bundle = replace(
        fit(TABLE.read_bytes(), sources, sklearn.__version__),
        is_synthetic=True,
        schema=model.SCHEMA,
        rules=model.RULES,
    )
    return AdModel(bundle)


def _fit(table: bytes, *made_with: object) -> Bundle:
    """Train the model. `made_with` is unused, but a change in it invalidates the disk cache."""
    return fit_bundle(pd.read_parquet(io.BytesIO(table)))


if __name__ == "__main__":
    from cfx_core.ads.synthetic import synthetic_table

    synthetic_table().to_parquet(TABLE, compression="zstd")
