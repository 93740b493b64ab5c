"""A pointer-generator (See et al. 2017) that can also translate the word it points at."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from xsum.lexicon.table import TRANSLATIONS, Lexicon
from xsum.model.layers import Linear
from xsum.model.packing import MASKED
from xsum.tokens.vocab import FLAGS, Vocabulary


class Offers(NamedTuple):
    """The words that each place of a text can give, as [texts, places, choices]."""

    words: Tensor
    chances: Tensor
    keys: Tensor  # [texts, places, width]
    bias: Tensor  # [texts, 1, places]; rules out the places that give nothing


class Pointing(NamedTuple):
    generate: Tensor  # [texts, n, 1]: the chance of a word from the output layer
    attention: Tensor  # [texts, n, places]: where any other word comes from
    states: Tensor  # for the output layer

    @property
    def point(self) -> Tensor:
        return (1 - self.generate) * self.attention

    def revisited(self) -> Tensor:
        """The coverage loss of each step: the attention that goes where attention has been."""
        return self.attention.minimum(self.attention.cumsum(1) - self.attention).sum(-1)


class Coverage(nn.Module):
    """Attention that shuns the places it has covered. The output layer reads what it finds."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.aversion = nn.Parameter(torch.tensor([4.0]))
        self.read = Linear(width, width, gain=0.1)

    def forward(self, scores: Tensor, covered: Tensor | None) -> Tensor:
        if covered is not None:
            return (scores - self.aversion * covered).softmax(-1)
        steps, covered = [], torch.zeros_like(scores[:, 0])
        for step in scores.unbind(1):
            steps.append(self(step, covered))
            covered = covered + steps[-1]
        return torch.stack(steps, 1)


class Pointer(nn.Module):
    words: Tensor
    chances: Tensor

    def __init__(self, width: int, size: int, coverage: bool) -> None:
        super().__init__()
        self.coverage = Coverage(width) if coverage else None
        self.query = Linear(width, width, gain=0.5)
        self.gate = nn.Linear(width, 1)
        # By target language and source word: the word itself, then its translations.
        self.register_buffer("words", torch.zeros(2, size, 1 + TRANSLATIONS, dtype=torch.int32))
        self.register_buffer("chances", torch.zeros(2, size, 1 + TRANSLATIONS))

    def learn(self, lexicon: Lexicon, vocabulary: Vocabulary) -> None:
        """A name stands for itself as far as the lexicon leaves it untranslated."""
        for side, target in enumerate(vocabulary.languages):
            words, chances = map(torch.from_numpy, lexicon.table(vocabulary, target))
            kept = torch.from_numpy(vocabulary.borrowable(target)) * (1 - chances.sum(1)).clamp(
                min=0
            )
            self.words[side] = torch.column_stack([torch.arange(len(vocabulary)), words])
            self.chances[side] = torch.column_stack([kept, chances])

    def lexicon(self, vocabulary: Vocabulary) -> Lexicon:
        """The translations that `learn` was given."""
        lexicon = Lexicon()
        for side, target in enumerate(vocabulary.languages):
            words, chances = self.words[side, :, 1:].numpy(), self.chances[side, :, 1:].numpy()
            lexicon.add(
                vocabulary, target, chances.nonzero()[0], words[chances > 0], chances[chances > 0]
            )
        return lexicon

    def offers(self, ids: Tensor, real: Tensor, keys: Tensor, side: int, across: bool) -> Offers:
        size = self.words.shape[1]
        known, entry = ids < size, ids.clamp(max=size - 1)
        kept = (known | ((ids - size) % FLAGS >> side & 1).bool())[..., None].float()
        words, chances = ids[..., None], kept
        if across:
            words = torch.where(known[..., None], self.words[side][entry], words)
            alone = functional.pad(kept, (0, TRANSLATIONS))
            chances = torch.where(known[..., None], self.chances[side][entry], alone)
        chances = chances * real[..., None]
        total = chances.sum(-1, keepdim=True)
        bias = torch.where(total > 0, total.log(), MASKED).mT
        return Offers(words, chances / total.clamp(min=1e-9), keys, bias)

    def forward(
        self, states: Tensor, offers: Offers, covered: Tensor | None = None, bonus: float = 0.0
    ) -> Pointing:
        """For states [texts, n, width].

        They are a summary's steps or, if their coverage is given, n hypotheses at one step.
        `bonus` is added to the log-odds of pointing.
        """
        queries = self.query(states.flatten(0, 1)).view_as(states)
        scores = (queries @ offers.keys.mT).float() * states.shape[-1] ** -0.5 + offers.bias
        generate = (self.gate(states).float() - bonus).sigmoid()
        if self.coverage is None:
            return Pointing(generate, scores.softmax(-1), states)
        attention = self.coverage(scores, covered)
        context = (attention.to(states.dtype) @ offers.keys).flatten(0, 1)
        return Pointing(generate, attention, states + self.coverage.read(context).view_as(states))
