"""The model of section 2: encoders, decoders, mappers and discriminators for two languages."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from xsum.config import Architecture
from xsum.model.encoder import Encoder
from xsum.model.kernels import attend
from xsum.model.layers import Attention, Mapper, Stack, discriminator, sinusoids
from xsum.model.packing import MASKED, Layout, padded_width
from xsum.model.pointer import Offers, Pointer
from xsum.model.prediction import Decoded, Likelihood
from xsum.model.reader import Origin, Reader
from xsum.tokens.vocab import FLAGS, UNKNOWNS, Ids, Vocabulary


@dataclass(frozen=True)
class Encoding:
    """Context representations z of some texts, packed."""

    states: Tensor
    ids: Tensor
    layout: Layout
    language: str  # of the texts
    space: str  # of the states: the other language, once they are mapped
    abroad: Tensor  # the ids as the other language's pointer takes them

    def mean(self) -> Tensor:
        """Eq. 4, over real tokens."""
        real = self.layout.real[..., None]
        return (self.layout.pad(self.states)[0] * real).sum(1, dtype=torch.float32) / real.sum(1)

    def select(self, rows: Ids) -> Encoding:
        if np.array_equal(rows, np.arange(self.layout.count)):
            return self
        layout, places = self.layout.select(rows)
        states, ids, abroad = (
            self.states.index_select(0, places),
            self.ids[places],
            self.abroad[places],
        )
        return replace(self, states=states, ids=ids, abroad=abroad, layout=layout)

    def detach(self) -> Encoding:
        return replace(self, states=self.states.detach())


class Network(nn.Module):
    positions: Tensor

    def __init__(
        self, shape: Architecture, vocabulary: Vocabulary, encoder: Encoder | None = None
    ) -> None:
        super().__init__()
        self.shape, self.vocabulary, self.dropout = shape, vocabulary, 0.0
        width, copies = shape.width, range(1 if shape.share else 2)
        self.embedding = nn.Parameter(torch.randn(len(vocabulary), width) * width**-0.5)
        self.encoders = nn.ModuleList(Stack(shape, decoder=False) for _ in copies)
        self.decoders = nn.ModuleList(Stack(shape, decoder=True) for _ in copies)
        self.mappers = nn.ModuleList(
            Mapper(width) if shape.mappers else nn.Identity() for _ in range(2)
        )
        self.discriminators = nn.ModuleList(discriminator(shape) for _ in range(2))
        self.pointer = Pointer(width, len(vocabulary), shape.coverage) if shape.pointer else None
        self.reader = Reader(shape, vocabulary, encoder) if encoder else None
        self.private = nn.ModuleList()  # the layers of auxiliary tasks: trained, but not saved
        # Two texts may be read as one, and filler takes the last place of the padded width.
        longest = padded_width(2 * max(vocabulary.max_text, vocabulary.max_summary) + 8)
        self.register_buffer("positions", sinusoids(longest, width), persistent=False)

    @property
    def device(self) -> torch.device:
        return self.positions.device

    @property
    def rate(self) -> float:
        return self.dropout if self.training else 0.0

    def of(self, modules: nn.ModuleList, language: str) -> nn.Module:
        """The language's own module, or the shared one."""
        return modules[self.vocabulary.languages.index(language) % len(modules)]

    def group(self, names: Iterable[str]) -> list[nn.Parameter]:
        """The parameters of the named parts. Encoder and decoder both own the embedding."""
        owners = {
            "embedding": {"encoders", "decoders"},
            "pointer": {"decoders"},
            "reader": {"encoders"},
        }
        parts = ((name.partition(".")[0], weight) for name, weight in self.named_parameters())
        return [weight for part, weight in parts if owners.get(part, {part}) & set(names)]

    def span(self, language: str) -> range:
        """The words that the output layer scores."""
        return (
            self.vocabulary.span(language) if self.shape.restrict else range(len(self.vocabulary))
        )

    def embed(self, ids: Tensor, positions: Tensor | int) -> Tensor:
        size, kind = len(self.vocabulary), self.device.type
        ids = torch.where(
            ids < size, ids, self.vocabulary.unknown + (ids - size) // FLAGS % UNKNOWNS
        )
        # A sparse gradient saves the CPU a pass over the whole table; a GPU would wait for it.
        words = functional.embedding(ids, self.embedding, sparse=kind == "cpu")
        x = self.positions[positions].add(words, alpha=self.shape.width**0.5)
        return x.to(self._dtype())

    def _dtype(self) -> torch.dtype:
        kind = self.device.type
        return (
            torch.get_autocast_dtype(kind)
            if torch.is_autocast_enabled(kind)
            else self.embedding.dtype
        )

    def _attend_within(self, layout: Layout, bias: Tensor) -> Attention:
        def attention(_: int, projected: Tensor) -> Tensor:
            return layout.pack(attend(bias, layout.pad(projected, 3 * self.shape.heads)))

        return attention

    def encode(self, texts: Sequence[Ids], language: str, origin: Origin | None = None) -> Encoding:
        layout = Layout.of(texts, self.device)
        abroad = ids = layout.ids(texts)
        x, own = self.embed(ids, layout.positions), self._attend_within(layout, layout.bias)
        if self.reader:
            read = (
                self.reader.borrowed(origin, ids, layout)
                if origin
                else self.reader.states(texts, language, layout)
            )
            x = x + self.reader.project(read.to(x.dtype))
            abroad = self.reader.stand_ins(texts, language, layout, read)
        states = self.of(self.encoders, language)(x, self.rate, own)
        return Encoding(states, ids, layout, language, language, abroad)

    def into(self, encoding: Encoding, language: str) -> Encoding:
        """The states in this language's space, through the mapper if they are not there yet."""
        if encoding.space == language:
            return encoding
        return replace(
            encoding, states=self.of(self.mappers, encoding.space)(encoding.states), space=language
        )

    def keys_values(self, memory: Encoding) -> list[Tensor]:
        projections = self.of(self.decoders, memory.space).get_submodule("keys_values").children()
        return [memory.layout.pad(p(memory.states), 2 * self.shape.heads) for p in projections]

    def offers(self, memory: Encoding) -> Offers:
        assert self.pointer
        layout, side = memory.layout, self.vocabulary.languages.index(memory.space)
        across = memory.language != memory.space
        ids = layout.pad(memory.abroad if across else memory.ids)[0, ..., 0]
        return self.pointer.offers(ids, layout.real, layout.pad(memory.states)[0], side, across)

    def output_layer(self, span: range) -> Tensor:
        return self.embedding[span.start : span.stop].to(self._dtype())

    def decode(self, memory: Encoding, summaries: Sequence[Ids]) -> Decoded:
        """The decoder of the memory's space, led through each of these summaries."""
        start, end = np.array([[self.vocabulary.start(memory.space)], [self.vocabulary.end]])
        layout = Layout(np.array([len(summary) + 1 for summary in summaries]), self.device)
        inputs = layout.ids([part for summary in summaries for part in (start, summary)])
        targets = layout.ids([part for summary in summaries for part in (summary, end)])
        future = torch.full((layout.width, layout.width), MASKED, device=self.device).triu(1)
        keys_values, queries = self.keys_values(memory), list[Tensor]()

        def read(layer: int, projected: Tensor) -> Tensor:
            queries.append(layout.pad(projected, self.shape.heads))
            return layout.pack(attend(memory.layout.bias, queries[layer], keys_values[layer]))

        decoder, own = self.of(self.decoders, memory.space), self._attend_within(layout, future)
        states = decoder(self.embed(inputs, layout.positions), self.rate, own, read)
        copying, revisited = None, None
        if self.pointer:
            pointing = self.pointer(layout.pad(states)[0], offers := self.offers(memory))
            copying = pointing, offers
            if self.shape.coverage:
                states = layout.pack(pointing.states[None])
                revisited = layout.pack(pointing.revisited()[None, ..., None])[: layout.tokens, 0]
        reading = queries[-1], keys_values[-1], memory.layout.bias
        span, unknown = self.span(memory.space), self.vocabulary.unknown
        return Decoded(states, targets, layout, span, unknown, reading, copying, revisited)

    def likelihood(self, memory: Encoding, summaries: Sequence[Ids]) -> Likelihood:
        decoded = self.decode(memory, summaries)
        return decoded.likelihood(self.output_layer(decoded.span))
