"""Raw text to readable summaries."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self

from pydantic import ValidationError
from tqdm import tqdm

from xsum.config import Decoding, explain
from xsum.errors import UserError
from xsum.extraction.texts import fitted
from xsum.languages import detect, other
from xsum.model import folder as model_folder
from xsum.model.decoding import Frozen
from xsum.model.device import default_device
from xsum.model.network import Network
from xsum.model.search import Search
from xsum.parallel import chunks
from xsum.text import detokenize

log = logging.getLogger(__name__)
# Texts are sorted by length within this many batches. A batch of 1 is answered at once.
_WINDOW = 32
# As in the presets `small` and `best`: a pretrained encoder's translations deserve more trust.
_SMALL, _BEST = Decoding(repeat_penalty=1), Decoding(repeat_penalty=3, copy_bonus=2)


class Summarizer:
    """A trained model. `Summarizer.load("models/supervised").summarize(["..."], to="en")`."""

    def __init__(self, network: Network, decoding: Decoding | None = None) -> None:
        self._model, self._vocabulary = Frozen(network), network.vocabulary
        if network.reader or self._vocabulary.subwords:
            self._vocabulary.remember_unknown_words(most=1_000_000)
        self.decoding = decoding or (_BEST if network.reader and network.pointer else _SMALL)
        self.languages = tuple(network.vocabulary.languages)

    @classmethod
    def load(cls, folder: str | Path, device: str | None = None) -> Self:
        return cls(model_folder.load(Path(folder)).to(default_device(device)))

    def summarize(
        self,
        texts: Iterable[str],
        to: str,
        source: str | None = None,
        beam: int | None = None,
        batch_size: int | None = None,
        copy_bonus: float | None = None,
    ) -> list[str]:
        """One summary for each text, in the language `to`; an empty text gives an empty one.

        Without `source`, each text's language is told from its script or, failing that, is the
        one that `to` does not name.
        """
        return list(self.stream(texts, to, source, beam, batch_size, copy_bonus=copy_bonus))

    def stream(
        self,
        texts: Iterable[str],
        to: str,
        source: str | None = None,
        beam: int | None = None,
        batch_size: int | None = None,
        progress: str | None = None,
        copy_bonus: float | None = None,
    ) -> Iterator[str]:
        """`summarize`, lazily and in constant memory. `progress` labels a progress bar."""
        if isinstance(texts, str):
            raise UserError("The texts must be a list; put a single one in brackets.")
        for language in (to, source or to):
            if language not in self.languages:
                raise UserError(
                    f"This model knows {' and '.join(self.languages)}, not {language!r}."
                )
        asked = {"beam": beam, "batch_size": batch_size, "copy_bonus": copy_bonus}
        chosen = {name: value for name, value in asked.items() if value is not None}
        try:
            decoding = Decoding.model_validate(self.decoding.model_dump() | chosen)
        except ValidationError as error:
            raise UserError(explain(error, Decoding)) from None
        if progress:
            texts = tqdm(texts, progress, unit=" texts", delay=2, disable=None)
        search = Search(self._vocabulary.max_summary, **decoding.model_dump())
        return self._stream(texts, to, source, search, progress or "Summarizing")

    def _stream(
        self, texts: Iterable[str], to: str, source: str | None, search: Search, name: str
    ) -> Iterator[str]:
        vocabulary, cut = self._vocabulary, 0
        for window in chunks(texts, search.batch_size * min(search.batch_size, _WINDOW)):
            by_language: dict[str, dict[int, list[str]]] = defaultdict(dict)
            for row, text in enumerate(window):
                if not isinstance(text, str):
                    raise UserError(f"Each text must be a string, but one is {text!r:.40}.")
                words, longer = fitted(
                    text, vocabulary.segmenter, vocabulary.max_text, vocabulary.shorten
                )
                cut += longer
                if words:
                    language = (
                        source
                        or detect(" ".join(words), self.languages)
                        or other(to, self.languages)
                    )
                    by_language[language][row] = words
            summaries = [""] * len(window)
            for language, rows in by_language.items():
                encoded = list(map(vocabulary.encode, rows.values()))
                names = list(map(vocabulary.new_names, rows.values()))
                found = search(self._model, encoded, language, to, names)
                for (row, words), hypothesis in zip(rows.items(), found, strict=True):
                    summaries[row] = detokenize(vocabulary.decode(hypothesis.ids, words), to)
            yield from summaries
        if cut:
            limit = f"the model's limit of {vocabulary.max_text} words (tokens.max_text)"
            log.warning(f"{name}: {cut:,} of the texts were cut to {limit}.")
