"""A model on disk: weights, configuration and vocabulary, with no pickled code."""

import shutil
from pathlib import Path

import safetensors.torch
import torch
from safetensors import SafetensorError

from xsum.config import Architecture
from xsum.errors import UserError
from xsum.files import files_under, folder_aside, read_json, sha256, write_json
from xsum.model import encoder
from xsum.model.network import Network
from xsum.tokens.vocab import Vocabulary

FORMAT = 1
CONFIG, WEIGHTS, VOCABULARY = "config.json", "model.safetensors", "vocabulary.json"


def holds_model(folder: Path) -> bool:
    return (folder / CONFIG).exists()


def save(network: Network, folder: Path) -> None:
    with folder_aside(folder) as draft:
        weights = {k: w for k, w in network.state_dict().items() if not k.startswith("private.")}
        # Written from here, a full disk is an OSError and the file gets the usual permissions.
        (draft / WEIGHTS).write_bytes(safetensors.torch.save(weights))
        network.vocabulary.save(draft / VOCABULARY)
        if network.reader:
            shutil.copytree(network.reader.encoder.folder, draft / encoder.FOLDER)
        files = files_under([draft])
        config = {
            "format": FORMAT,
            "architecture": network.shape.model_dump(include=set(Architecture.model_fields)),
            "sha256": {file.relative_to(draft).as_posix(): sha256(file) for file in files},
        }
        write_json(draft / CONFIG, config)


def load(folder: Path) -> Network:
    """The network, on the CPU."""
    if not holds_model(folder):
        near = sorted(str(path.parent) for path in folder.parent.glob(f"*/{VOCABULARY}"))
        raise UserError(
            f"{folder} is not a model folder: it has no {CONFIG}. "
            "Train a model with `dvc repro`, or name the folder of one"
            + (f": {', '.join(near)}." if near else ".")
        )
    remedy = "Copy the folder again, or restore it with `dvc checkout --force`."
    try:
        config = read_json(folder / CONFIG)
        if config["format"] > FORMAT:
            raise UserError(
                f"{folder} has format {config['format']}, newer than {FORMAT}. Upgrade xsum."
            )
        for name, expected in config["sha256"].items():
            if not (folder / name).exists() or sha256(folder / name) != expected:
                raise UserError(f"{folder / name} is missing or damaged. {remedy}")
        shape, vocabulary = (
            Architecture(**config["architecture"]),
            Vocabulary.load(folder / VOCABULARY),
        )
        with torch.random.fork_rng([]):  # loading must not move the caller's random numbers
            pretrained = encoder.Encoder(folder / encoder.FOLDER) if shape.pretrained else None
            network = Network(shape, vocabulary, pretrained)
        network.load_state_dict(safetensors.torch.load_file(folder / WEIGHTS))
    except UserError:
        raise
    except ValueError, KeyError, TypeError, AttributeError, RuntimeError, SafetensorError:
        raise UserError(
            f"{folder / CONFIG} is damaged, or is not of an xsum model. {remedy}"
        ) from None
    return network.eval()


def widen(network: Network, vocabulary: Vocabulary) -> Network:
    """The same network, knowing the words of `vocabulary` as well."""
    pretrained = network.reader.encoder if network.reader else None
    wider = Network(network.shape, vocabulary.joined(network.vocabulary), pretrained)
    places = torch.tensor([wider.vocabulary.index[word] for word in network.vocabulary.index])
    weights, fresh = network.state_dict(), wider.state_dict()
    for name in {"embedding", "reader.vectors"} & weights.keys():
        weights[name] = fresh[name].index_copy(0, places, weights[name])
    if network.pointer:
        words = places[weights["pointer.words"]].int()
        weights["pointer.words"] = fresh["pointer.words"].index_copy(1, places, words)
        weights["pointer.chances"] = fresh["pointer.chances"].index_copy(
            1, places, weights["pointer.chances"]
        )
    wider.load_state_dict(weights)
    return wider
