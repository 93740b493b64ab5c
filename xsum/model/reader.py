"""What a network takes from a pretrained encoder."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from xsum.config import Architecture
from xsum.lexicon.table import COMMONNESS
from xsum.model.encoder import Encoder
from xsum.model.layers import Linear
from xsum.model.packing import Layout
from xsum.tokens.stored import Stored
from xsum.tokens.vocab import FLAGS, Ids, Vocabulary

if TYPE_CHECKING:
    from xsum.lexicon.meanings import Meanings


class Origin(NamedTuple):
    """Of word-by-word translations."""

    texts: Sequence[Ids]
    language: str
    places: Sequence[Ids]  # where each translated word stood in its text


class Reader(nn.Module):
    centres: Tensor
    whitening: Tensor
    vectors: Tensor
    priors: Tensor

    def __init__(self, shape: Architecture, vocabulary: Vocabulary, encoder: Encoder) -> None:
        super().__init__()
        self.vocabulary, self.encoder, size = vocabulary, encoder, encoder.size
        self.stored: Stored | None = None
        self.project = Linear(size, shape.width)
        self.tuned = nn.ParameterList(encoder.thaw() if shape.fine_tune else [])
        self.register_buffer("centres", torch.zeros(2, size))
        self.register_buffer("whitening", torch.eye(size))
        self.register_buffer("vectors", torch.zeros(len(vocabulary), size))
        self.register_buffer("priors", COMMONNESS * torch.tensor(vocabulary.counts).log(), False)
        vocabulary.remember_unknown_words()

    def learn(self, meanings: Meanings, embedding: Tensor) -> None:
        """Start each new word's embedding from its meaning, so that translations are close."""
        centres, whitening, vectors = map(torch.from_numpy, meanings)
        if self.vectors.any():  # a trained network keeps its space
            vectors = functional.normalize(vectors @ whitening.inverse() @ self.whitening)
        else:
            self.centres, self.whitening = centres, whitening.contiguous()
        new = vectors.any(1) & ~self.vectors.any(1)
        self.vectors[new] = vectors[new]
        main = functional.normalize(vectors[new, : embedding.shape[1]])
        embedding.data[new] = functional.pad(main, (0, embedding.shape[1] - main.shape[1]))

    def states(self, texts: Sequence[Ids], language: str, layout: Layout) -> Tensor:
        """The encoder's states, packed, in the space that both languages share."""
        words = list(map(self.vocabulary.words, texts))
        stored = [self.stored.get(own) if self.stored else None for own in words]
        missing = [own for own, found in zip(words, stored, strict=True) if found is None]
        fresh = iter(self.encoder(missing, layout.device) if missing else ())
        states = torch.cat([next(fresh) if own is None else layout.tensor(own) for own in stored])
        centred = states - self.centres[self.vocabulary.languages.index(language)]
        return functional.pad(centred, (0, 0, 0, layout.size - layout.tokens)) @ self.whitening

    def borrowed(self, origin: Origin, ids: Tensor, layout: Layout) -> Tensor:
        """The originals' states, each with its word's meaning exchanged for the translation's."""
        own = Layout.of(origin.texts, layout.device)
        starts = own.lengths.cumsum() - own.lengths
        places = layout.ids(list(map(np.add, origin.places, starts, strict=True)))
        states = self.states(origin.texts, origin.language, own)[places]
        both = torch.stack([own.ids(origin.texts)[places], ids])
        known = (both < len(self.vectors)).all(0)
        old, new = self.vectors[both * known]
        return states + (states * old).sum(1, keepdim=True) * (new - old)

    @torch.no_grad()
    def stand_ins(
        self, texts: Sequence[Ids], language: str, layout: Layout, states: Tensor
    ) -> Tensor:
        """The words, each unknown one that the other language cannot write as its nearest."""
        side = self.vocabulary.languages.index(language)
        past = np.concatenate(texts) - len(self.vocabulary)
        places = layout.tensor(np.flatnonzero((past >= 0) & (past % FLAGS == 1 << side)))
        cosines = functional.normalize(states[places]) @ self.vectors.T
        return layout.ids(texts).index_put_((places,), (cosines + self.priors[1 - side]).argmax(1))
