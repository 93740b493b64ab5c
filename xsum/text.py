"""Raw text to words, and words back to readable text.

Runs of Han characters go to jieba and all else to NLTK, whatever the language of the text,
so that a name is cut the same way on both sides and can be copied across.
"""

import logging
import tempfile
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import islice

import regex

from xsum.languages import HAN, UNSPACED

UNKNOWN = "<unk>"
_HAN_RUN = regex.compile(r"(\p{Han}+)")
_HAN_GAP = regex.compile(r"(?<=\p{Han}) +(?=\p{Han})")
_WIDE_MARK = regex.compile(r"[，。、；！？（）【】《》「」“”]|(?<!\d)：|：(?!\d)")
_INVISIBLE = regex.compile(r"[\u00ad\u200b\u2060\ufeff\p{Cs}]|[^\P{Cc}\s]")
# Kept whole: abbreviations, Gigaword's masked numbers, and lone marks.
_WHOLE = regex.compile(r"(?:\p{L}\.){2,}|#[#.,]*#|.")
_WORD_AND_STOP = regex.compile(r"([\p{L}\p{N}]+)([.,:;?!])")
_JOINER = regex.compile(r"((?<=[\w#])-(?=[\w#])|[/=|—、。])")
_ALIASES = {"UNK": UNKNOWN, UNKNOWN: UNKNOWN, "-": "–", "--": "–", "``": "“", "''": "”"}
_ALIASES |= {"-lrb-": "(", "-rrb-": ")", "-lsb-": "[", "-rsb-": "]"}  # of pre-tokenized corpora

_NO_SPACE_BEFORE = regex.compile(
    r"[-/@=.,:;?!%)\]}”’、。》」】]|\.\.\.|n't|'(?:s|re|ve|ll|d|m)?", regex.I
)
_NO_SPACE_AFTER = regex.compile(r"[-/@=(\[{“‘$£€¥、。《「【]")
_AMPERSAND = regex.compile(r"(?<=\b[A-Z]{1,2}) & (?=[A-Z]{1,2}\b)")
_LATIN_GAP = regex.compile(r"[a-zA-Z0-9+#][a-zA-Z0-9]")
_WIDE_FORMS = dict(zip(",:;?!()", "，：；？！（）", strict=True))
# Only where the spelling settles the sound, and the article cannot be a letter or part of a name.
_LETTERED = r"(?i:\b(?:class|grade|group|hepatitis|plan|series?|type|vitamin|zone))"
_ARTICLE = rf"(?:(?<=^|[.!?] )A|(?<= )(?<!{_LETTERED} )a)"
_NEEDS_AN = regex.compile(
    rf"{_ARTICLE}(?= (?i:(?!e[uw]|on[ce]|(?:and|are|as|at|if|in|into|is|of|on|or)\b)"
    r"(?:[aeio]\p{L}|u(?:p[dglp]|mb|lt|r[bg]|n[bcdfhklmprstuvw]))))"
)
_NEEDS_A = regex.compile(
    rf"(?<={_ARTICLE})n(?= (?:[bcdgjkpqtvwyz]|[BCDGJKPQTVWYZ][A-Z]"
    r"|(?:[flmnrs]|f[lr]|s[chklmnptw]r?)[aeiou][a-z]))"
)
_OPEN_LINE = regex.compile(r"(?<=[\p{L}\p{N}%])$", regex.MULTILINE)
_SENTENCE_END = regex.compile(
    r"(?<=[。！？][”」）]?)(?![”」）。！？])"
    r"|(?<=[.!?][\"'”)]?)(?<!\b(?:\p{L}|[Mm]rs?|[Mm]s|[Dd]r|[Ss]t|[Nn]o|vs|Inc|Corp)\.)\s+"
    r"|\s*\n\s*"
)


def sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE_END.split(text) if sentence.strip()]


def punctuated(summary: str) -> str:
    """A full stop for each line that lacks one, since words do not keep line breaks."""
    if "\n" not in summary:
        return summary
    return _OPEN_LINE.sub(
        lambda end: "。" if HAN.match(end.string, end.start() - 1) else ".", summary
    )


def tokenize(text: str, segmenter: str, limit: int | None = None) -> list[str]:
    """The first `limit` words of the text."""
    if text.isascii() and text.isprintable():
        chunks: Iterable[str] = text.split()
    else:
        text = _WIDE_MARK.sub(r" \g<0> ", _INVISIBLE.sub("", text)).replace("’", "'")
        text = _HAN_GAP.sub("", " ".join(unicodedata.normalize("NFKC", text).split()))
        chunks = _HAN_RUN.sub(r" \1 ", text).split()
    words: list[str] = []
    for chunk in islice(chunks, limit):
        if chunk.isascii() or not HAN.match(chunk):
            words += _split_chunk(chunk)
        else:
            words += _segmenter(segmenter)(chunk)
    return words[:limit]


@lru_cache(maxsize=2**18)
def _split_chunk(chunk: str) -> tuple[str, ...]:
    """NLTK sees one chunk at a time, so no sentence model is needed, and answers can be kept."""
    if chunk in _ALIASES:
        return (_ALIASES[chunk],)
    if chunk.isalnum() or _WHOLE.fullmatch(chunk):
        return (chunk,)
    if plain := _WORD_AND_STOP.fullmatch(chunk):
        return (_ALIASES.get(plain[1], plain[1]), plain[2])
    if len(chunk) > 200:  # no word; NLTK's patterns would crawl over it
        return (UNKNOWN,)
    words = (_ALIASES.get(word, word) for word in _nltk()(chunk.replace(UNKNOWN, " UNK ")))
    return tuple(piece for word in words for piece in _JOINER.split(word) if piece)


@cache
def _nltk() -> Callable[[str], list[str]]:
    from nltk.tokenize import NLTKWordTokenizer

    tokenizer = NLTKWordTokenizer()
    tokenizer.CONTRACTIONS2 = []  # "cannot" and "gonna" would not be put together again
    return tokenizer.tokenize


@cache
def _segmenter(name: str) -> Callable[[str], list[str]]:
    if name == "rjieba":
        import rjieba

        return rjieba.cut
    with warnings.catch_warnings(action="ignore"):
        import jieba
    jieba.setLogLevel(logging.ERROR)
    segmenter = jieba.Tokenizer()
    with tempfile.TemporaryDirectory() as segmenter.tmp_dir:  # its default is shared by all users
        segmenter.initialize()
    return segmenter.lcut


def joined(words: Sequence[str]) -> tuple[str, list[tuple[int, int]]]:
    """The words as a plain text for an encoder to read, and where each stands in it."""
    text, spans = "", []
    for word in words:
        unspaced = not word[0].isalnum() or HAN.match(word) or HAN.match(text[-1:])
        text += word if unspaced or not text or text[-1] in "-/(“" else f" {word}"
        spans.append((len(text) - len(word), len(text)))
    return text, spans


def detokenize(words: Sequence[str], language: str) -> str:
    text, previous = "", ""
    for word in _quotes_paired(_AMPERSAND.sub("&", " ".join(words)).split()):
        if language in UNSPACED:
            spaced = _LATIN_GAP.fullmatch(previous[-1:] + word[0])
            word = _WIDE_FORMS.get(word, word)
        else:
            spaced = not (_NO_SPACE_BEFORE.fullmatch(word) or _NO_SPACE_AFTER.fullmatch(previous))
            if previous in ("", ".", "!", "?") and word.islower():  # iPhone keeps its own case
                word = word.capitalize()
        text += " " * bool(spaced and text) + word
        previous = word
    # A decoder picks the article before it knows the next word.
    return _NEEDS_A.sub("", _NEEDS_AN.sub(r"\g<0>n", text)) if language == "en" else text


def _quotes_paired(words: list[str]) -> Iterator[str]:
    """Each quotation mark in its opening or closing form. A lone ' is an apostrophe."""
    double = single = False
    for place, word in enumerate(words):
        if word in ('"', "“", "”"):
            word, double = "”" if double else "“", not double
        elif word in ("'", "`", "‘") and (single or "'" in words[place + 1 :]):
            word, single = "’" if single else "‘", not single
        yield word
