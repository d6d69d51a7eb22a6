"""Weights as a safetensors file, with a JSON card beside it. Neither can run code on loading."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save

from saddlepath_core.errors import InputError, MissingResourceError

CARD_FORMAT = 1

Tensors = Mapping[str, NDArray[Any]]


@dataclass(frozen=True, kw_only=True)
class Card:
    """What a set of weights is. Every value must be plain JSON."""

    model: str
    """The name of the plugin that reads them."""
    version: int = 1
    """Of that plugin's network. It rises when older code could no longer read the weights."""
    config: Mapping[str, Any]
    """All that is needed to rebuild the network."""
    data: Mapping[str, Any] = field(default_factory=dict)
    """What they were trained on, and how."""
    seed: int = 0
    scores: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Weights:
    tensors: Tensors
    card: Card
    hash: str
    """SHA-256 of the safetensors file."""


def card_path(path: Path) -> Path:
    return path.with_suffix(".json")


def save_weights(path: Path, tensors: Tensors, card: Card) -> str:
    """Writes both files and returns the hash. A failed write leaves the old ones as they were."""
    content = save({name: np.asarray(tensor, order="C") for name, tensor in tensors.items()})
    digest = hashlib.sha256(content).hexdigest()
    described = {"format": CARD_FORMAT, "sha256": digest, **asdict(card)}
    text = json.dumps(described, indent=2, ensure_ascii=False) + "\n"
    files = {path: content, card_path(path): text.encode()}
    drafts = {target: target.with_name(target.name + ".part") for target in files}
    try:
        for target, draft in drafts.items():
            draft.write_bytes(files[target])
        for target, draft in drafts.items():
            draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    return digest


def load_weights(path: Path, model: str, version: int = 1) -> Weights:
    """Weights of `model`, up to the given `version`. Anything else is a `MissingResourceError`."""
    content = _read(path, "weights file")
    card, expected = _read_card(card_path(path))
    if card.model != model:
        raise MissingResourceError(f"{path} holds weights of {card.model!r}, not of {model!r}")
    if card.version > version:
        raise _too_new(path)
    digest = hashlib.sha256(content).hexdigest()
    if digest != expected:
        raise _damaged(path, "it does not have the hash on its card")
    try:
        return Weights(load(content), card, digest)
    except SafetensorError as error:
        raise _damaged(path, str(error)) from None


def _read(path: Path, what: str) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise MissingResourceError(f"cannot read the {what} {path}: {error.strerror}") from None


def _read_card(path: Path) -> tuple[Card, str]:
    try:
        fields = json.loads(_read(path, "weights' card"))
        if fields.pop("format") > CARD_FORMAT:
            raise _too_new(path)
        digest = fields.pop("sha256")
        return Card(**fields | {"version": int(fields["version"])}), digest
    except (ValueError, KeyError, TypeError, AttributeError):
        raise _damaged(path, "it is not a card of weights") from None


def _damaged(path: Path, why: str) -> MissingResourceError:
    return MissingResourceError(f"{path} is damaged: {why}. Restore it, or reinstall saddlepath")


def _too_new(path: Path) -> MissingResourceError:
    return MissingResourceError(f"{path} was written by a newer saddlepath: upgrade to read it")
