"""What a list of files means: one reaction, or a batch."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice
from pathlib import Path

from saddlepath.inputs.endpoints import ReadOptions, make_reaction, printable
from saddlepath.inputs.xyz import Frame, read_frames
from saddlepath_core.errors import InputError
from saddlepath_core.reaction import Reaction

_ROLES = ("reactant", "product")
_LAYOUTS = (
    "Give two files with one structure each, one file with both, or a batch whose frames carry "
    "reaction=NAME role=reactant or role=product"
)


@dataclass(frozen=True)
class Refusal:
    """A reaction of a batch that cannot be run."""

    name: str
    reason: str


class Batch:
    """The reactions of extxyz files, read as they are needed.

    The files are scanned once at the start, which finds a damaged file before any work and tells
    when a reaction's last frame has come.
    """

    def __init__(self, paths: Sequence[Path], options: ReadOptions) -> None:
        self._options = options
        self._frame_counts = [
            (path, Counter(name for name, _ in self._endpoints(path))) for path in paths
        ]
        for path, counts in self._frame_counts:
            if not counts:
                raise InputError(f"{path}: no frame is marked as an endpoint. {_LAYOUTS}")

    def __len__(self) -> int:
        return sum(len(counts) for _, counts in self._frame_counts)

    def __iter__(self) -> Iterator[Reaction | Refusal]:
        for path, counts in self._frame_counts:
            waiting: defaultdict[str, list[Frame]] = defaultdict(list)
            for name, frame in self._endpoints(path):
                waiting[name].append(frame)
                if len(waiting[name]) == counts[name]:
                    try:
                        yield self._reaction(name, waiting.pop(name))
                    except InputError as error:
                        yield Refusal(printable(name), printable(str(error)))

    def _endpoints(self, path: Path) -> Iterator[tuple[str, Frame]]:
        for frame in read_frames(path, self._options.max_atoms):
            if _role(frame) in _ROLES:
                yield frame.info.get("reaction") or _stem(path), frame
            elif not _role(frame):
                raise InputError(f"{path}: the frame at line {frame.line} has no role. {_LAYOUTS}")

    def _reaction(self, name: str, frames: list[Frame]) -> Reaction:
        runs = [(role, list(group)) for role, group in groupby(frames, _role)]
        if len(runs) != len(_ROLES):
            problem = (
                f"has only a {runs[0][0]}. Add its other side"
                if len(runs) == 1
                else "alternates between reactant and product. Give each reaction its own name"
            )
            raise InputError(f"{frames[0].path}: the reaction {name!r} {problem}")
        reactant, product = ([frame.structure() for frame in dict(runs)[role]] for role in _ROLES)
        return make_reaction(name, reactant, product, self._options)


def read_inputs(
    paths: Sequence[Path], options: ReadOptions, name: str | None = None
) -> Reaction | Batch:
    """One reaction, whose faults raise `InputError`, or a batch of at least two."""
    for path in paths:
        if not path.is_file():
            problem = "this is not a plain file" if path.exists() else "there is no such file"
            raise InputError(f"{path}: {problem}. Give xyz or extxyz files")
    heads = [list(islice(read_frames(path, options.max_atoms), 3)) for path in paths]
    shape = [len(frames) for frames in heads]
    if shape == [1, 1] or (shape == [2] and not any(_role(frame) in _ROLES for frame in heads[0])):
        reactant, product = ([frame.structure()] for frames in heads for frame in frames)
        return make_reaction(name or "_to_".join(map(_stem, paths)), reactant, product, options)
    for path, frames in zip(paths, heads, strict=True):
        if not any(_role(frame) for frame in frames):
            for frame in frames:
                frame.structure()  # a damaged frame is the likelier cause
            held = ("one structure", "two structures", "more than two structures")[len(frames) - 1]
            raise InputError(f"{path}: it holds {held}. {_LAYOUTS}")

    batch = Batch(paths, options)
    if len(batch) > 1:
        if name is not None:
            raise InputError(f"--name is for one reaction, and this batch has {len(batch)}")
        return batch
    (only,) = batch
    if isinstance(only, Refusal):
        raise InputError(only.reason)
    return replace(only, name=printable(name)) if name else only


def _role(frame: Frame) -> str:
    return frame.info.get("role", "").lower()


def _stem(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem
