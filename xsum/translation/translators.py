"""The translator that the parameters name."""

from pathlib import Path

from xsum.config import Decoding, Translation
from xsum.translation.records import Translator


def load(settings: Translation, own: Path) -> Translator:
    if settings.model != "own":
        from xsum.translation.pretrained import Pretrained

        return Pretrained(settings)
    from xsum.summarize import Summarizer

    model = Summarizer.load(own)
    model.decoding = Decoding(beam=settings.beam, batch_size=settings.batch_size, name_bonus=0)
    return lambda sentences, source, target: model.summarize(sentences, to=target, source=source)
