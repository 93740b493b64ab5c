"""A lexicon from monolingual text alone.

Each language gets word vectors (positive PMI, then SVD). Names and numbers that both use seed a
dictionary, and Procrustes alternates with CSLS neighbours to grow it, as in VecMap.
"""

import logging
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from xsum.languages import same_script
from xsum.lexicon.mine import refine
from xsum.lexicon.table import COMMONNESS, LEAST_CHANCE, TRANSLATIONS, Lexicon
from xsum.records import KINDS
from xsum.tokens.store import Split
from xsum.tokens.vocab import Ids, Vocabulary

log = logging.getLogger(__name__)
Matrix = NDArray[np.float32]
Dictionary = Sequence[Sequence[str]]
WINDOW = 10
DIMENSIONS = 128
ROUNDS = 8
NEIGHBOURS = 10
TEMPERATURE = 0.05
ANCHORS = 4000  # the commonest words steer the mapping; the rarer ones only follow it
GIVEN = 0.3  # added to the similarity of a pair in the user's dictionary
FOREIGN = np.float32(2)  # taken from that of a word which the target language only quotes
MOST_WORDS = 12_000
MOST_RECORDS = 500_000
_NUMBER = re.compile(r"[!-~]*\d[!-~]*")


def induce(pool: Split, vocabulary: Vocabulary, dictionary: Dictionary = ()) -> Lexicon:
    words, seeds = _commonest(vocabulary)
    given = _places(dictionary, words, vocabulary)
    lexicon, pairs = Lexicon(), np.hstack([seeds, given])
    if not pairs.size:
        return lexicon
    similarity = csls(*_aligned(pool, vocabulary, words, pairs))
    similarity[*given] += GIVEN
    for side, scores in enumerate((similarity, similarity.T)):
        scores = scores - _foreignness(vocabulary, 1 - side, words[1 - side], given[1 - side])
        _add_likeliest(lexicon, vocabulary, side, words[side], words[1 - side], scores)
    return refine(lexicon, pool, vocabulary)


def by_meaning(
    pool: Split, vocabulary: Vocabulary, meanings: Matrix, dictionary: Dictionary = ()
) -> Lexicon:
    """From a pretrained encoder's word vectors, which are in one space already."""
    counts, lexicon = np.array(vocabulary.counts, np.float32), Lexicon()
    words = [np.flatnonzero(row * meanings.any(1)) for row in counts]
    places = _places(dictionary, words, vocabulary)
    given = sparse.csr_array((np.ones(places.shape[1]), places), tuple(map(len, words)))
    for side, bonus in enumerate((given, given.T.tocsr())):
        own, others = words[side], words[1 - side]
        priors = COMMONNESS * np.log(counts[1 - side, others])
        priors -= _foreignness(vocabulary, 1 - side, others, places[1 - side])
        for start in range(0, len(own) if len(others) else 0, 1000):
            rows = slice(start, start + 1000)
            scores = meanings[own[rows]] @ meanings[others].T + priors + bonus[rows].toarray()
            _add_likeliest(lexicon, vocabulary, side, own[rows], others, scores)
    return refine(lexicon, pool, vocabulary, sound=True)


def _foreignness(vocabulary: Vocabulary, side: int, words: Ids, given: Ids) -> Matrix:
    """Chinese texts quote some English, but "of" is not the Chinese for "of".

    Within one script, a word may well belong to both languages.
    """
    quoted = ~vocabulary.borrowable(vocabulary.languages[side])[words]
    quoted[given] = False
    return FOREIGN * (quoted & (not same_script(vocabulary.languages)))


def _add_likeliest(
    lexicon: Lexicon, vocabulary: Vocabulary, side: int, words: Ids, others: Ids, scores: Matrix
) -> None:
    target, most = vocabulary.languages[1 - side], min(TRANSLATIONS, scores.shape[1])
    best = np.argpartition(-scores, most - 1, axis=1)[:, :most]
    top = np.take_along_axis(scores, best, 1)
    chances = np.exp((top - top.max(1, keepdims=True)) / TEMPERATURE)
    chances /= chances.sum(1, keepdims=True)
    # A number's neighbours are other numbers, so it is copied as a name is.
    copied = vocabulary.names[words] | [
        bool(_NUMBER.fullmatch(vocabulary.spellings[n])) for n in words
    ]
    rows, places = np.nonzero((chances > LEAST_CHANCE) & ~copied[:, None])
    lexicon.add(vocabulary, target, words[rows], others[best[rows, places]], chances[rows, places])


def shared_vectors(pool: Split, vocabulary: Vocabulary) -> Matrix:
    """Cross-lingual word embeddings, of length 1; 0 for a word that is too rare to have one."""
    words, seeds = _commonest(vocabulary)
    vectors = np.zeros((len(vocabulary), DIMENSIONS), np.float32)
    if seeds.size:
        for own, found in zip(words, _aligned(pool, vocabulary, words, seeds), strict=True):
            vectors[own] += found
    return _unit(vectors)


def _commonest(vocabulary: Vocabulary) -> tuple[list[Ids], Ids]:
    """Each language's commonest words, and the places [2, n] of those that both have."""
    words: list[Ids] = [
        np.argsort(-row, kind="stable")[: min(MOST_WORDS, np.count_nonzero(row))]
        for row in np.array(vocabulary.counts)
    ]
    return words, np.array(np.intersect1d(words[0], words[1], return_indices=True)[1:])


def _aligned(
    pool: Split, vocabulary: Vocabulary, words: Sequence[Ids], seeds: Ids
) -> tuple[Matrix, Matrix]:
    first, second = (
        word_vectors(_cooccurrences(pool, language, own, len(vocabulary)))
        for language, own in zip(vocabulary.languages, words, strict=True)
    )
    return align(first, second, seeds)


def _places(dictionary: Dictionary, words: Sequence[Ids], vocabulary: Vocabulary) -> Ids:
    """The pairs [2, n] of places among these words."""
    spelled = list(vocabulary.index)
    first, second = ({spelled[n]: place for place, n in enumerate(own)} for own in words)
    found = [(first[a], second[b]) for a, b in dictionary if a in first and b in second]
    if dictionary:
        log.info(f"The corpus has both words of {len(found):,} of {len(dictionary):,} given pairs.")
    return np.array(found, np.int64).reshape(-1, 2).T


def _cooccurrences(pool: Split, language: str, words: Ids, size: int) -> sparse.csr_array:
    ranks = np.full(size + 1, -1)
    ranks[words] = np.arange(len(words))
    counts = sparse.csr_array((len(words), len(words)), dtype=np.float32)
    for kind in KINDS:
        rows = pool.rows(field := f"{language}_{kind}")
        rows = rows[:: 1 + len(rows) // MOST_RECORDS]
        for start in range(0, len(rows), 50_000):
            tokens, lengths = pool.flat(field, rows[start : start + 50_000])
            tokens, owners = (
                ranks[tokens.clip(max=size)],
                np.repeat(np.arange(len(lengths)), lengths),
            )
            for gap in range(1, WINDOW + 1):
                left, right = tokens[:-gap], tokens[gap:]
                near = (owners[:-gap] == owners[gap:]) & (left >= 0) & (right >= 0)
                weights = np.ones(near.sum(), np.float32)
                counts += sparse.csr_array((weights, (left[near], right[near])), counts.shape)
    return counts + counts.T


def word_vectors(counts: sparse.csr_array) -> Matrix:
    from sklearn.utils.extmath import randomized_svd

    pairs, totals = counts.tocoo(), counts.sum(1) + 1e-9
    contexts = totals**0.75 / np.sum(totals**0.75)
    pmi = np.log(pairs.data / totals[pairs.row] / contexts[pairs.col])
    positive = sparse.csr_array((pmi.clip(min=0), pairs.coords), counts.shape, dtype=np.float32)
    left, singular, _ = randomized_svd(positive, min(DIMENSIONS, counts.shape[0]), random_state=0)
    vectors = _unit(left * singular**0.5)
    return np.pad(_unit(vectors - vectors.mean(0)), ((0, 0), (0, DIMENSIONS - len(singular))))


def align(first: Matrix, second: Matrix, seeds: Ids) -> tuple[Matrix, Matrix]:
    """Both sets of vectors in one space, from seed pairs [2, n]."""
    pairs = seeds
    for _ in range(ROUNDS):
        left, agreement, right = np.linalg.svd(first[pairs[0]].T @ second[pairs[1]])
        # Directions on which the languages agree count for more.
        mapped = _unit(first @ left * agreement**0.5), _unit(second @ right.T * agreement**0.5)
        pairs = np.hstack([seeds, _mutual(*mapped)])
    return mapped


def _mutual(first: Matrix, second: Matrix) -> Ids:
    """The pairs [2, n] of common words that are each other's nearest."""
    scores = csls(first[:ANCHORS], second[:ANCHORS])
    forward, backward = scores.argmax(1), scores.argmax(0)
    mutual = np.flatnonzero(backward[forward] == np.arange(len(forward)))
    return np.array([mutual, forward[mutual]])


def csls(first: Matrix, second: Matrix) -> Matrix:
    """Cosines, less what each word has with its neighbours anyway (Conneau et al. 2018)."""
    cosines = first @ second.T
    rows, columns = _closeness(cosines), _closeness(cosines.T)
    cosines -= rows[:, None] / 2
    cosines -= columns / 2
    return cosines


def _closeness(cosines: Matrix) -> Matrix:
    most = min(NEIGHBOURS, cosines.shape[1])
    pieces = np.array_split(cosines, 1 + len(cosines) // 512)
    return np.concatenate(
        [np.partition(np.ascontiguousarray(p), -most)[:, -most:].mean(1) for p in pieces]
    )


def _unit(vectors: Matrix) -> Matrix:
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)
