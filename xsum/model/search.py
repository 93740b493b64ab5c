"""Batched beam search. With a beam of 1 it is greedy decoding."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import max_pool2d
from torch.nn.utils.rnn import pad_sequence

from xsum.model.decoding import BLOCK, Decoding, Frozen
from xsum.model.packing import round_up
from xsum.tokens.vocab import Ids

# A long summary must be free to use a word again, so only these last ones count as repeats.
_RECENT = 8


class Hypothesis(NamedTuple):
    ids: list[int]
    score: float  # log-probability over length ** length_penalty, end token included


@dataclass(frozen=True)
class Search:
    max_length: int
    min_length: int = 1
    beam: int = 1
    length_penalty: float = 1.0
    no_repeat: int = 0
    batch_size: int = 64
    name_bonus: float = 0.0
    copy_bonus: float = 0.0
    repeat_penalty: float = 0.0
    sample: bool = False  # with a beam of 1: draw each word by its chance, and give no true score

    def __call__(
        self,
        model: Frozen,
        texts: Sequence[Ids],
        source: str,
        target: str,
        names: Sequence[Ids] = (),
    ) -> list[Hypothesis]:
        """The best summary of each text, with a bonus for its `names`.

        Texts of like length are searched together.
        """
        order = np.argsort([len(text) for text in texts], kind="stable").tolist()
        found: dict[int, Hypothesis] = {}
        for start in range(0, len(texts), self.batch_size):
            rows = order[start : start + self.batch_size]
            batch = [texts[row] for row in rows]
            own = [torch.from_numpy(names[row]) for row in rows if names and self.name_bonus]
            found |= zip(rows, self._batch(model, batch, source, target, own), strict=True)
        return [found[row] for row in range(len(texts))]

    @torch.inference_mode()
    def _batch(
        self, model: Frozen, texts: Sequence[Ids], source: str, target: str, names: list[Tensor]
    ) -> list[Hypothesis]:
        state = Decoding(model, texts, source, target, self.beam, self.copy_bonus)
        vocabulary, device = model.network.vocabulary, model.network.device
        end = vocabulary.end - state.span.start
        results = [Hypothesis([], -np.inf)] * len(texts)
        owners = torch.arange(len(texts), device=device)
        best = torch.full((len(texts),), -torch.inf, device=device)
        totals = torch.full((len(texts), self.beam), -torch.inf, device=device)
        totals[:, 0] = 0
        ids = torch.full_like(totals, vocabulary.start(target), dtype=torch.long)
        history = ids.new_empty(*ids.shape, 0)
        favoured = None
        if state.offers and any(map(len, names)):
            favoured = pad_sequence(names, batch_first=True, padding_value=-2).to(device)
        for length in range(self.max_length + 1):
            scores = state.step(ids)
            if length < min(self.min_length, self.max_length):
                scores[..., end] = -torch.inf
            if favoured is not None:
                _favour(favoured[owners], scores, history, state, self.name_bonus)
            if self.repeat_penalty:
                recent = history[..., -_RECENT:]
                scores.scatter_(2, recent, scores.gather(2, recent) - self.repeat_penalty)
            _ban_repeats(scores, history, self.no_repeat, vocabulary.unknown - state.span.start)
            if length == self.max_length:
                scores[..., :end] = scores[..., end + 1 :] = -torch.inf
            if self.sample:  # with Gumbel noise, the best word is a fair draw
                noise = torch.empty_like(scores, dtype=torch.float32).exponential_()
                scores = scores - noise.clamp_min_(1e-30).log_()
            totals, parents, columns = _best_extensions(scores, totals)
            history = torch.cat(
                [history.take_along_dim(parents[..., None], 1), columns[..., None]], 2
            )
            state.reorder(parents)
            ids, ended = state.ids(columns), columns == end

            score, place = (
                totals.where(ended, -torch.inf).div((length + 1) ** self.length_penalty).max(1)
            )
            better = (score > best).nonzero()[:, 0]
            if len(better):
                words = state.ids(history.take_along_dim(place[:, None, None], 1)[:, 0, :-1])
                for owner, *found in zip(
                    *(x[better].tolist() for x in (owners, words, score)), strict=True
                ):
                    results[owner] = Hypothesis(*found)
                best = best.maximum(score)
            totals = totals.masked_fill(ended, -torch.inf)

            # A total can only fall, and be divided by no more than the longest length allows.
            hopeful = totals.amax(1) / (self.max_length + 1) ** self.length_penalty > best
            if not (count := int(hopeful.sum())):
                break
            if (count := round_up(count, 1, 2)) < len(owners):
                kept = hopeful.int().argsort(descending=True, stable=True)[:count]
                state.keep(kept)
                owners, best, totals, ids, history = (
                    x[kept] for x in (owners, best, totals, ids, history)
                )
        return results


def _favour(names: Tensor, scores: Tensor, history: Tensor, state: Decoding, bonus: float) -> None:
    """Raise each text's new names until one is copied: a model leaves out what it has not seen."""
    favoured = (state.spare[..., None] == names[:, None]).any(2)[:, None]
    columns = torch.arange(state.generated, scores.shape[-1], device=scores.device)
    copied = ((history[..., None] == columns).any(2) & favoured).any(2, keepdim=True)
    scores[..., state.generated :].add_(favoured & ~copied, alpha=bonus).clamp_(max=0)


def _ban_repeats(scores: Tensor, history: Tensor, size: int, harmless: int) -> None:
    """Rule out the last word again, and each that would end a run of `size` words a second time."""
    if not size:
        return
    scores.scatter_(2, history[..., -1:], -torch.inf)
    if history.shape[-1] < size:
        return
    runs = history.unfold(2, size, 1)
    repeats = (runs[..., :-1] == history[..., None, history.shape[-1] - size + 1 :]).all(-1)
    scores.scatter_(2, runs[..., -1].where(repeats, harmless), -torch.inf)


def _best_extensions(scores: Tensor, totals: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The new totals, parents and columns.

    The k best words lie in the k blocks with the best maxima, and those are far cheaper to find.
    """
    texts, beam, _ = scores.shape
    # A block is every n-th word, because maxima across rows vectorize best.
    blocks = scores.view(texts, beam, BLOCK, -1)
    stride, rows = blocks.shape[-1], torch.arange(texts, device=scores.device)[:, None]
    # As `blocks.amax(2)`, which takes ten times as long unless the rows fill whole vectors.
    maxima = max_pool2d(blocks.flatten(0, 1)[:, None].permute(0, 3, 1, 2), (1, BLOCK))
    chosen = (maxima.view(texts, beam, -1) + totals[..., None]).flatten(1).topk(beam).indices
    parents, firsts = chosen // stride, chosen % stride
    candidates = blocks[rows, parents, :, firsts] + totals.gather(1, parents)[..., None]
    totals, places = candidates.flatten(1).topk(beam)
    block = places // BLOCK
    return totals, parents.gather(1, block), places % BLOCK * stride + firsts.gather(1, block)
