"""A pretrained multilingual encoder. It reads subwords, and gives a state for each word."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from xsum.errors import UserError
from xsum.model.device import autocast, precision, product_type
from xsum.model.packing import round_up
from xsum.model.quantized import quantize
from xsum.parallel import chunks
from xsum.text import joined

Words = Sequence[str]
FOLDER = "encoder"  # within a model's
# Sentence encoders were trained on short texts, so a longer one is read in parts.
_MOST_WORDS, _MOST_PIECES = 128, 512
_PIECES_IN_BATCH = 2048


def _library() -> Any:
    try:
        import transformers
    except ImportError:
        raise UserError(
            "model.encoder needs the extra `pretrained`: pip install '.[pretrained]'."
        ) from None
    transformers.logging.disable_progress_bar()
    return transformers


def fetch(name: str, folder: Path) -> None:
    """Copy an encoder from huggingface.co or a folder, in 16 bits and with no pickled code."""
    library = _library()
    try:
        tokenizer = library.AutoTokenizer.from_pretrained(name)
        model = library.AutoModel.from_pretrained(name, dtype=torch.float16)
    except (OSError, ValueError) as error:
        raise UserError(
            f"Could not load the encoder {name} ({str(error).strip().splitlines()[0]}) Check the "
            "network, or download it elsewhere and set model.encoder to its folder."
        ) from None
    if model.config.is_encoder_decoder or not tokenizer.is_fast or not tokenizer.pad_token:
        raise UserError(f"model.encoder is {name}. Name an encoder like BERT or XLM-RoBERTa.")
    tokenizer.save_pretrained(folder)
    model.save_pretrained(folder)


class Encoder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._tokenizer = _library().AutoTokenizer.from_pretrained(folder)
        self._model = _library().AutoModel.from_pretrained(folder, dtype=torch.float16)
        self._model.eval().requires_grad_(False)
        self.size: int = self._model.config.hidden_size
        self._frozen = True

    def thaw(self) -> list[torch.nn.Parameter]:
        """The weights to fine-tune: all but the table of subwords, which is most of the model."""
        self._frozen, table = False, self._model.float().get_input_embeddings().weight
        return [w.requires_grad_() for w in self._model.parameters() if w is not table]

    def __call__(self, texts: Sequence[Words], device: torch.device) -> list[Tensor]:
        """For each text [words, size], normalized."""
        dtype = precision(device) if self._frozen else torch.float32
        with torch.inference_mode(False):
            if (self._model.device, self._model.dtype) != (device, dtype):
                self._model.to(device, dtype)
            quantize(self._model, self._frozen and product_type(device, large=True) == torch.int8)
        parts = [list(chunks(words, _MOST_WORDS)) for words in texts]
        states = iter(self._parts([joined(part) for own in parts for part in own], device))
        return [torch.cat([next(states) for _ in own]) for own in parts]

    def _parts(self, parts: list[tuple[str, list]], device: torch.device) -> list[Tensor]:
        pieces = self._tokenizer(
            [text for text, _ in parts],
            truncation=True,
            max_length=_MOST_PIECES,
            return_offsets_mapping=True,
        )
        waiting = sorted(range(len(parts)), key=lambda row: -len(pieces.input_ids[row]))
        found: dict[int, Tensor] = {}
        while waiting:
            width = round_up(len(pieces.input_ids[waiting[0]]), 4)
            rows, waiting = (
                waiting[: _PIECES_IN_BATCH // width],
                waiting[_PIECES_IN_BATCH // width :],
            )
            ids = np.full((len(rows), width), self._tokenizer.pad_token_id)
            real = np.zeros_like(ids)
            shares = np.zeros((len(rows), max(len(parts[r][1]) for r in rows), width), np.float32)
            for place, row in enumerate(rows):
                words, own = np.array(parts[row][1]), np.array(pieces.offset_mapping[row])
                ids[place, : len(own)], real[place, : len(own)] = pieces.input_ids[row], 1
                overlap = (own[:, 0] < words[:, 1:]) & (own[:, 1] > words[:, :1])
                shares[place, : len(words), : len(own)] = overlap
            with autocast(device):
                hidden = self._model(*(torch.from_numpy(x).to(device) for x in (ids, real)))[0]
                sums = torch.from_numpy(shares).to(hidden) @ hidden
            states = functional.layer_norm(sums.float(), [self.size])
            found |= {row: own[: len(parts[row][1])] for row, own in zip(rows, states, strict=True)}
        return [found[row] for row in range(len(parts))]
