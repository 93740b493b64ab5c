"""The decoder, one token at a time, with a state that can be reordered and shrunk."""

import copy
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from xsum.model.device import precision, product_type
from xsum.model.kernels import attend, frozen, linear
from xsum.model.layers import Linear, Mapper
from xsum.model.network import Network
from xsum.model.packing import MASKED, round_up
from xsum.model.pointer import Offers
from xsum.model.quantized import Quantized
from xsum.tokens.vocab import Ids

# Scores come in blocks of this many words, so that the search can rule out whole blocks.
BLOCK = 64


class Frozen:
    """A copy of a network for writing only: cast once, and laid out for the processor."""

    def __init__(self, network: Network) -> None:
        self.dtype = precision(network.device)
        self.products = product_type(network.device, large=network.shape.width >= 512)
        memo: dict[int, object] = {
            id(m.weight): frozen(m.weight, self.products)
            for m in network.modules()
            if isinstance(m, Linear | Mapper)
        }
        memo[id(network.vocabulary)] = network.vocabulary
        if reader := network.reader:
            memo |= {id(part): part for part in (reader.encoder, reader.tuned, reader.stored)}
        for weight in network.parameters():
            if id(weight) not in memo:
                memo[id(weight)] = weight.detach().to(self.dtype, copy=True)
        self.network = copy.deepcopy(network, memo).eval()
        self._outputs: dict[range, Tensor | Quantized] = {}

    def output_layer(self, span: range) -> Tensor | Quantized:
        if span not in self._outputs:
            words = self.network.embedding[span.start : span.stop]
            self._outputs[span] = frozen(
                functional.pad(words, (0, 0, 0, -len(span) % BLOCK)), self.products
            )
        return self._outputs[span]


class Decoding:
    """`beam` hypotheses for each text.

    A text's hypotheses share one cache, and a mask gives each its own ancestors in it. So
    reordering them moves no keys or values.
    """

    def __init__(
        self,
        model: Frozen,
        texts: Sequence[Ids],
        source: str,
        target: str,
        beam: int,
        copy_bonus: float = 0.0,
    ) -> None:
        self.network = network = model.network
        self.copy_bonus = copy_bonus
        memory = network.into(network.encode(texts, source), target)
        self.beam, self.length, self.span = beam, 0, network.span(target)
        self.decoder, self.output = (
            network.of(network.decoders, target),
            model.output_layer(self.span),
        )
        self.memory = network.keys_values(memory)
        self.memory_bias = memory.layout.bias.to(model.dtype)
        self.cache = [pair.new_zeros(*pair.shape[:2], 0, pair.shape[3]) for pair in self.memory]
        self.ancestors = self.memory_bias.new_zeros(len(texts), beam, 0)
        self.itself = (1 - torch.eye(beam, device=network.device)) * MASKED
        self.offers = network.offers(memory) if network.pointer else None
        # How much attention each hypothesis has given to each place of its text.
        places = memory.layout.width * network.shape.coverage
        self.covered = torch.zeros(len(texts), beam, places, device=network.device)
        self.generated = len(self.output)
        if self.offers:
            self.offer_columns, self.spare = self._columns(self.offers)

    def _columns(self, offers: Offers) -> tuple[Tensor, Tensor]:
        """Each offer's column, and the words of the columns that follow the output layer's.

        Those are, for each text, the distinct words that it offers and the output layer lacks.
        """
        words = offers.words.where(offers.chances > 0, self.span.start).flatten(1)
        inside = (words >= self.span.start) & (words < self.span.stop)
        ordered, order = words.masked_fill(inside, -1).sort(1)
        ranks = functional.pad(ordered.diff() > 0, (1, 0)).cumsum(1)
        spare = words.new_zeros(len(words), round_up(int(ranks.max()) + 1, BLOCK)).scatter_(
            1, ranks, ordered
        )
        return (words - self.span.start).where(
            inside, self.generated + ranks.scatter(1, order, ranks)
        ), spare

    def ids(self, columns: Tensor) -> Tensor:
        """The words in these columns of the scores, as [texts, n]."""
        ids = columns + self.span.start
        if self.offers is None:
            return ids
        return ids.where(
            columns < self.generated,
            self.spare.gather(1, (columns - self.generated).clamp(min=0)).clamp(min=0),
        )

    def _heads(self, x: Tensor) -> Tensor:
        """[texts * beam, heads * n] to [heads, texts, beam, n]."""
        _, texts, _, size = self.memory[0].shape
        return x.view(texts, self.beam, -1, size).permute(2, 0, 1, 3)

    def _attend(self, queries: Tensor, keys_values: Tensor, bias: Tensor) -> Tensor:
        attended = attend(bias, queries, keys_values)
        return attended.permute(1, 2, 0, 3).reshape(-1, self.network.shape.width)

    def step(self, ids: Tensor) -> Tensor:
        """From the last tokens [texts, beam], log-probabilities [texts, beam, columns]."""
        now = slice(self.length * self.beam, (self.length + 1) * self.beam)
        if now.stop > self.ancestors.shape[-1]:
            more = round_up(self.length + 1, 8, 2) * self.beam - now.start
            self.cache = [functional.pad(cache, (0, 0, 0, more)) for cache in self.cache]
            self.ancestors = functional.pad(self.ancestors, (0, more), value=MASKED)
        self.ancestors[..., now] = self.itself

        def own(layer: int, projected: Tensor) -> Tensor:
            stack, heads = self._heads(projected), self.network.shape.heads
            self.cache[layer][..., now, :] = stack[heads:]
            return self._attend(stack[:heads], self.cache[layer], self.ancestors)

        def read(layer: int, queries: Tensor) -> Tensor:
            return self._attend(self._heads(queries), self.memory[layer], self.memory_bias)

        states = self.decoder(self.network.embed(ids.flatten(), self.length), 0.0, own, read)
        self.length += 1
        return self._scores(states.view(*ids.shape, -1))

    def _scores(self, states: Tensor) -> Tensor:
        if self.offers and self.network.pointer:
            pointing = self.network.pointer(states, self.offers, self.covered, self.copy_bonus)
            if self.network.shape.coverage:
                states, self.covered = pointing.states, self.covered + pointing.attention
        logits = linear(states.flatten(0, 1), self.output).view(*states.shape[:2], -1)
        logits[..., len(self.span) :] = -torch.inf
        if self.offers:
            chances = functional.pad(
                logits.float().softmax(-1).mul_(pointing.generate).clamp_min_(1e-30),
                (0, self.spare.shape[1]),
            )
            copied = (pointing.point[..., None] * self.offers.chances[:, None]).flatten(2)
            scores = chances.scatter_add_(
                2, self.offer_columns[:, None].expand_as(copied), copied
            ).log_()
        else:
            scores = logits.log_softmax(-1)
        scores[..., len(self.span) : self.generated] = -torch.inf
        unwritable = self.network.vocabulary.unwritable
        scores[
            ..., unwritable.start - self.span.start : unwritable.stop - self.span.start
        ] = -torch.inf
        return scores

    def reorder(self, parents: Tensor) -> None:
        """Make each hypothesis the child of the one that `parents` [texts, beam] names."""
        self.ancestors = self.ancestors.take_along_dim(parents[..., None], 1)
        self.covered = self.covered.take_along_dim(parents[..., None], 1)

    def keep(self, texts: Tensor) -> None:
        self.memory = [pair.index_select(1, texts) for pair in self.memory]
        self.cache = [pair.index_select(1, texts) for pair in self.cache]
        self.memory_bias, self.ancestors = self.memory_bias[texts], self.ancestors[texts]
        self.covered = self.covered[texts]
        if self.offers:
            self.offers = Offers(*(part[texts] for part in self.offers))
            self.offer_columns, self.spare = self.offer_columns[texts], self.spare[texts]
