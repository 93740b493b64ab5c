"""The paper's losses, each written once for a (source, target) pair.

An objective gives a sum, and counts the terms in it. The loop divides by the count over all
processes, so a batch gives the same update however it is cut into pieces.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from xsum.languages import other
from xsum.model.decoding import Frozen
from xsum.model.network import Encoding, Network
from xsum.model.prediction import Decoded, Likelihood
from xsum.model.reader import Origin
from xsum.records import language_of
from xsum.tokens.vocab import Ids
from xsum.training.batches import Batch


@dataclass
class Pass:
    """A batch on its way through the network. Each field is encoded once, for all losses."""

    network: Network
    batch: Batch
    smoothing: float = 0.0
    alone: bool = True  # false for one of several pieces, whose graphs must not pile up
    coverage: float = 0.0  # the weight of the coverage loss
    _encodings: dict[str, Encoding] = field(default_factory=dict)
    _means: dict[str, Tensor] = field(default_factory=dict)
    _outputs: dict[range, Tensor] = field(default_factory=dict)

    @cached_property
    def frozen(self) -> Frozen:
        return Frozen(self.network)

    def through(self, twin: Network) -> Pass:
        """The same pass, for a network with the same encoders."""
        return replace(self, network=twin)

    def encode(self, name: str, rows: Ids | None = None) -> Encoding:
        present = self.batch.rows(name)
        if name not in self._encodings:
            texts, language = self.batch.read(name, present), language_of(name)
            self._encodings[name] = self.network.encode(texts, language, self._origin(name))
        encoding = self._encodings[name]
        return encoding if rows is None else encoding.select(np.searchsorted(present, rows))

    def _origin(self, name: str) -> Origin | None:
        if (places := f"{name}_places") not in self.batch.fields:
            return None
        language = other(language_of(name), self.network.vocabulary.languages)
        read = partial(self.batch.read, rows=self.batch.rows(name))
        return Origin(read(f"{language}_text"), language, read(places))

    def detached_mean(self, name: str) -> Tensor:
        if name not in self._means:
            self._means[name] = self.encode(name).detach().mean()
            if not self.alone:
                del self._encodings[name]
        return self._means[name]

    def likelihood(self, decoded: Decoded) -> Likelihood:
        if (span := decoded.span) not in self._outputs:
            self._outputs[span] = self.network.output_layer(span)
        return decoded.likelihood(self._outputs[span], self.smoothing > 0)

    def mapped(self, means: Tensor, language: str) -> Tensor:
        """The mapper is linear, so it may follow the mean of Eq. 4."""
        return self.network.of(self.network.mappers, language)(means).float()


class Objective(ABC):
    @property
    @abstractmethod
    def fields(self) -> tuple[str, ...]:
        """What a record must have to count."""

    def count(self, batch: Batch) -> int:
        return len(batch.rows(*self.fields))

    @abstractmethod
    def total(self, run: Pass) -> Tensor: ...


def distance(first: Tensor, second: Tensor) -> Tensor:
    """The norm of Eq. 8 and 14, over √d, summed over the rows."""
    return torch.linalg.vector_norm(first - second, dim=-1).float().sum() / first.shape[-1] ** 0.5


@dataclass(frozen=True)
class Summarization(Objective):
    """Eq. 3 within a language, and Eq. 13 across two: cross-entropy for each token."""

    source: str
    target: str

    @property
    def fields(self) -> tuple[str, ...]:
        return self.source, self.target

    def count(self, batch: Batch) -> int:
        return sum(len(ids) + 1 for ids in batch.read(self.target, batch.rows(*self.fields)))

    def memory(self, network: Network, encoding: Encoding) -> Encoding:
        return network.into(encoding, language_of(self.target))

    def total(self, run: Pass) -> Tensor:
        rows = run.batch.rows(*self.fields)
        memory = self.memory(run.network, run.encode(self.source, rows))
        return self.loss(run, run.network.decode(memory, run.batch.read(self.target, rows)))

    def loss(self, run: Pass, decoded: Decoded) -> Tensor:
        found = run.likelihood(decoded)
        scores = found.log_probs
        if found.uniform is not None:
            scores = scores.lerp(found.uniform, run.smoothing)
        if found.revisited is not None:
            scores = scores - run.coverage * found.revisited
        return -scores.sum()


def round_trip(network: Network, encoding: Encoding, via: str) -> Encoding:
    """Eq. 7."""
    return network.into(network.into(encoding, via), encoding.language)


@dataclass(frozen=True)
class BackTranslation(Summarization):
    """Eq. 9. Algorithm 1 keeps it from the encoder."""

    via: str

    def memory(self, network: Network, encoding: Encoding) -> Encoding:
        return round_trip(network, encoding.detach(), self.via)


@dataclass(frozen=True)
class Cycle(Objective):
    """Eq. 8, for each token."""

    text: str
    via: str

    @property
    def fields(self) -> tuple[str, ...]:
        return (self.text,)

    def count(self, batch: Batch) -> int:
        return sum(len(ids) for ids in batch.read(self.text, batch.rows(self.text)))

    def total(self, run: Pass) -> Tensor:
        encoding = run.encode(self.text)
        returned, real = round_trip(run.network, encoding, self.via), encoding.layout.tokens
        return distance(encoding.states[:real], returned.states[:real])


@dataclass(frozen=True)
class Reconstruction(Objective):
    """Eq. 14: a text's mean state against its translation's, mapped."""

    source: str
    target: str

    @property
    def fields(self) -> tuple[str, ...]:
        return self.source, self.target

    def total(self, run: Pass) -> Tensor:
        source, target = (
            run.encode(name, run.batch.rows(*self.fields)).mean() for name in self.fields
        )
        return distance(target, run.mapped(source, language_of(self.source)))


@dataclass(frozen=True)
class Discrimination(Objective):
    """One term of Eq. 5: the discriminator of `space` should tell own from mapped texts."""

    text: str
    space: str

    @property
    def fields(self) -> tuple[str, ...]:
        return (self.text,)

    def margins(self, run: Pass, means: Tensor) -> Tensor:
        """The logits of the right answer."""
        judge, language = (
            run.network.of(run.network.discriminators, self.space),
            language_of(self.text),
        )
        return (
            judge(means).float()
            if language == self.space
            else -judge(run.mapped(means, language)).float()
        )

    def total(self, run: Pass) -> Tensor:
        return softplus(-self.margins(run, run.detached_mean(self.text))).sum()


class Generation(Discrimination):
    """One term of Eq. 6: encoder and mapper should make the discriminator answer wrongly."""

    def total(self, run: Pass) -> Tensor:
        return softplus(self.margins(run, run.encode(self.text).mean())).sum()
