"""The model of the synthetic ads. `python -m cfx_core.ads.example` remakes their table."""

from contextlib import suppress
from dataclasses import replace
from functools import cache
from hashlib import sha256
from pathlib import Path
from threading import Lock

import pandas as pd
from platformdirs import user_cache_path

from cfx_core.ads import catalogue, model
from cfx_core.ads.model import AdModel, fit_bundle
from cfx_core.errors import InputError
from cfx_core.locations import ASSETS
from cfx_core.tabular import Bundle, load_bundle, save_bundle

TABLE = ASSETS / "ads" / "synthetic.parquet"
_BUILDING = Lock()


def example_model() -> AdModel:
    """The model of the synthetic ads: trained once, cached on disk, and shared."""
    with _BUILDING:
        return _example_model()


@cache
def _example_model() -> AdModel:
    trained = cached_bundle(user_cache_path("cfx"))
    return AdModel(replace(trained, is_synthetic=True, schema=model.SCHEMA, rules=model.RULES))


def cached_bundle(folder: Path) -> Bundle:
    """The forest of the synthetic ads, from the cache in `folder` or else trained and put there.

    A cache that cannot be read or written costs only the training.
    """
    made_from = [TABLE, *(Path(str(module.__file__)) for module in (catalogue, model))]
    digest = sha256(b"".join(path.read_bytes() for path in made_from)).hexdigest()
    file = folder / f"ads-{digest[:16]}.cfx"
    with suppress(InputError, OSError):
        return load_bundle(file)
    bundle = fit_bundle(pd.read_parquet(TABLE))
    with suppress(InputError, OSError):
        folder.mkdir(parents=True, exist_ok=True)
        save_bundle(bundle, file)
    return bundle


if __name__ == "__main__":
    from cfx_core.ads.synthetic import synthetic_table

    synthetic_table().to_parquet(TABLE, compression="zstd")
