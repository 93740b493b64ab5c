"""Word-by-word translation with a lexicon, as practice in reading the other language."""

import numpy as np

from xsum.languages import other
from xsum.lexicon.table import TRANSLATIONS, Lexicon
from xsum.tokens.vocab import Ids, Vocabulary
from xsum.training.batches import Batch

# Real text has another word order, and words that the gloss lacks.
SHUFFLE = 3.0
DROP = 0.05


class Gloss:
    """Adds `<language>_gloss` to each record that has its text only in the other language.

    `<language>_gloss_places` says where each of its words stood in that text.
    """

    def __init__(self, lexicon: Lexicon, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        tables = {
            language: lexicon.table(vocabulary, language) for language in vocabulary.languages
        }
        self.tables = {
            name: (words, chances.cumsum(1)) for name, (words, chances) in tables.items()
        }

    def __call__(self, batch: Batch, random: np.random.Generator) -> Batch:
        added: dict[str, list[Ids]] = {}
        for language in self.tables:
            texts = batch.fields.get(f"{other(language, self.vocabulary.languages)}_text", ())
            translated = set(batch.rows(f"{language}_text").tolist())
            texts = [text[:0] if row in translated else text for row, text in enumerate(texts)]
            glosses = [self._translate(text, language, random) for text in texts]
            added[f"{language}_gloss"] = [words for words, _ in glosses]
            added[f"{language}_gloss_places"] = [places for _, places in glosses]
        return Batch({**batch.fields, **added})

    def _translate(self, text: Ids, language: str, random: np.random.Generator) -> tuple[Ids, Ids]:
        if not len(text):
            return text, text
        (words, bounds), size = self.tables[language], len(self.vocabulary)
        entry, (pick, jitter, drop) = text.clip(max=size - 1), random.random((3, len(text)))
        choice = (pick[:, None] * bounds[entry, -1:] >= bounds[entry]).sum(1)
        translated = (text < size) & (choice < TRANSLATIONS)
        gloss = np.where(translated, words[entry, choice.clip(max=TRANSLATIONS - 1)], text)
        order = np.argsort(np.arange(len(text)) + SHUFFLE * jitter)
        places = order[drop >= min(DROP, drop.max())]
        return gloss[places], places
