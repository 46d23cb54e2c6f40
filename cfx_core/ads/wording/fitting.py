"""Fits the model of wording: a ridge regression on the differences within each test."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, aslinearoperator, lsqr
from sklearn.feature_extraction import DictVectorizer

from cfx_core.ads.wording.archive import Archive
from cfx_core.ads.wording.grammar import learn_grammar
from cfx_core.ads.wording.model import WordingModel, evidence_weight, is_lever_term
from cfx_core.ads.wording.tokens import tokens, word_term

# How large each kind of weight is expected to be. They were chosen on folds 1 to 4 alone.
_LEVER, _WORD, _MEANING, _LEVER_ALONE = 0.03, 0.02, 0.035, 0.04
# A winner pair has no counts, so it stands for this gap in the log click rate, with this weight.
_PAIR_GAP, _PAIR_WEIGHT = 0.4, 20.0
_FEWEST_STORIES = 2
_DECIMALS = 4

WordVectors = Mapping[str, np.ndarray]


def read_word_vectors(folder: Path) -> dict[str, np.ndarray]:
    """The input vectors of whole English words, from a folder with a BERT-like model's files."""
    from safetensors import safe_open  # only developers need it

    with safe_open(folder / "model.safetensors", "np") as file:
        vectors = file.get_tensor("embeddings.word_embeddings.weight")
    words = (folder / "vocab.txt").read_text("utf-8").split("\n")
    kept = [at for at, word in enumerate(words) if word.isascii() and word.isalpha()]
    vectors = vectors[kept] - vectors[kept].mean(axis=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return {words[at]: vector for at, vector in zip(kept, vectors, strict=True)}


def fit(archive: Archive, vectors: WordVectors) -> WordingModel:
    """Fit a model.

    A word's weight is a part of its own plus a linear function of its vector. So like words share
    what was learnt, words that no headline used get a weight too, and no vector need be shipped.

    Args:
        archive: The tests to learn from.
        vectors: Word -> its vector. These words are also what the model takes for English.

    Returns:
        The model, without its `error`, which takes held-out tests.
    """
    headlines = archive.headlines
    rows = [WordingModel({}, {}).terms(headline) for headline in headlines["headline"]]
    uses = {
        (term, story) for row, story in zip(rows, headlines["story"], strict=True) for term in row
    }
    stories = Counter(term for term, _ in uses)
    # A term of one story teaches nothing about others, and a chain of them spells out a headline.
    shared = [term for term, count in stories.items() if count >= _FEWEST_STORIES]
    vectorizer = DictVectorizer().fit([dict.fromkeys([*shared, *map(word_term, vectors)], 1)])
    terms = vectorizer.get_feature_names_out()
    contrasts, gaps = _contrasts(archive, pd.Index(headlines["headline"]))
    design = (contrasts @ vectorizer.transform(rows)).tocsr()

    is_lever = np.array([is_lever_term(term) for term in terms])
    scales = np.where(is_lever, _LEVER, _WORD)
    weights = _ridge(design, gaps, _basis(scales, _meanings(terms, vectors)))
    alone = aslinearoperator(_LEVER_ALONE * np.eye(is_lever.sum()))
    effects = _ridge(design[:, is_lever], gaps, alone)
    return WordingModel(
        dict(zip(terms, weights.round(_DECIMALS).tolist(), strict=True)),
        dict(zip(terms[is_lever], effects.round(_DECIMALS).tolist(), strict=True)),
        learn_grammar(map(tokens, headlines["headline"]), vectors),
    )


def _contrasts(archive: Archive, headlines: pd.Index) -> tuple[sparse.csr_array, np.ndarray]:
    """Weighted comparisons of headlines, and the gap in the log click rate that each showed.

    An arm is compared with its group's mean, and a winner with its loser.
    """

    def picking(column: pd.Series, among: pd.Index) -> sparse.csr_array:
        return sparse.eye_array(len(among), format="csr")[among.get_indexer(column)]

    arms, pairs = archive.arms, archive.pairs
    groups = picking(arms["group"], pd.Index(arms["group"].unique()))
    centring = sparse.eye_array(len(arms)) - (groups / groups.sum(axis=0)) @ groups.T
    clicks = arms.groupby("group")["clicks"].transform("mean")
    pairs_in_group = pairs.groupby("group")["group"].transform("size").astype(float)
    weights = np.r_[evidence_weight(clicks + 0.5), _PAIR_WEIGHT / pairs_in_group**0.5]
    contrasts = sparse.vstack(
        [
            centring @ picking(arms["headline"], headlines),
            picking(pairs["winner"], headlines) - picking(pairs["loser"], headlines),
        ]
    )
    gaps = np.r_[centring @ arms["rate"].to_numpy(), np.full(len(pairs), _PAIR_GAP)]
    return sparse.diags_array(weights**0.5) @ contrasts, weights**0.5 * gaps


def _meanings(terms: np.ndarray, vectors: WordVectors) -> np.ndarray:
    """A row for each term: its word's vector, or zeros. "She's" has that of "she"."""
    none = np.zeros_like(next(iter(vectors.values())))
    words = (term.removeprefix("word:").partition("'")[0] for term in terms)
    return _MEANING * np.array([vectors.get(word, none) for word in words])


def _basis(scales: np.ndarray, meanings: np.ndarray) -> LinearOperator:
    """Turns a part for each term and one for each dimension of meaning into the terms' weights."""
    size, kind = len(scales), meanings.dtype
    return LinearOperator(
        (size, size + meanings.shape[1]),
        matvec=lambda parts: scales * parts[:size] + meanings @ parts[size:].astype(kind),
        rmatvec=lambda weights: np.r_[scales * weights, weights.astype(kind) @ meanings],
        dtype=float,
    )


def _ridge(design: sparse.csr_array, gaps: np.ndarray, basis: LinearOperator) -> np.ndarray:
    return basis @ lsqr(aslinearoperator(design) @ basis, gaps, damp=1.0, atol=1e-5, btol=1e-5)[0]
