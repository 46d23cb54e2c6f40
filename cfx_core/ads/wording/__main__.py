"""`python -m cfx_core.ads.wording`: fit the shipped model of wording, and try it."""

import json
from argparse import ArgumentParser
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from cfx_core.ads.wording.archive import FOLDS, read_archive
from cfx_core.ads.wording.fitting import fit, read_word_vectors
from cfx_core.ads.wording.model import FILE
from cfx_core.ads.wording.trial import run_trial
from cfx_core.commands.progress import note, show_progress
from cfx_core.errors import InputError
from cfx_core.experiments.report import Report, versions
from cfx_core.locations import ASSETS

CREDIT = (
    "Fitted on the Upworthy Research Archive (Matias, Munger, Aubin Le Quere and Ebersole, "
    "Scientific Data 2021; osf.io/jd64p; CC BY 4.0), with winner pairs as chosen for LOLA (arXiv "
    "2406.02611), and the word vectors of sentence-transformers/all-MiniLM-L6-v2 (Apache 2.0)."
)


def main(arguments: Sequence[str] | None = None) -> None:
    """Write the model's numbers, and the results of its trial, into a folder of assets."""
    parser = ArgumentParser("python -m cfx_core.ads.wording", description="Fit the wording model.")
    parser.add_argument("files", nargs="+", type=Path, help="the archive's CSV files")
    parser.add_argument(
        "--vectors",
        type=Path,
        required=True,
        metavar="FOLDER",
        help="holds model.safetensors and vocab.txt of sentence-transformers/all-MiniLM-L6-v2",
    )
    parser.add_argument("--to", type=Path, default=ASSETS, metavar="FOLDER", help="default: assets")
    options = parser.parse_args(arguments)
    try:
        archive, vectors = read_archive(options.files), read_word_vectors(options.vectors)
    except (InputError, OSError) as error:
        parser.error(str(error))

    tables, error_of_gaps = run_trial(archive, vectors, show_progress)
    settings = {
        "synthetic data": False,
        "credit": CREDIT,
        "tests with counts": archive.arms["group"].nunique(),
        "winner pairs": len(archive.pairs),
        "stories": archive.headlines["story"].nunique(),
        "folds": FOLDS,
        "versions": versions("scipy"),
    }
    Report(settings, tables).save(options.to / "experiments" / "headlines")

    model = fit(archive, vectors)
    numbers = {
        "credit": CREDIT,
        "error": round(error_of_gaps, 3),
        "effects": model.effects,
        "weights": model.weights,
        "grammar": asdict(model.grammar),
    }
    file = options.to / FILE.relative_to(ASSETS)
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps(numbers, separators=(",", ":")) + "\n", "utf-8")
    note(f"Wrote {file}")


if __name__ == "__main__":
    main()
