"""Where to start the saddle search: methods fail on different reactions, so try them in turn."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count

from saddlepath.workflow.components import Components
from saddlepath.workflow.prepare import Endpoints
from saddlepath.workflow.relaxation import relaxed_tops
from saddlepath.workflow.top import find_top
from saddlepath_core.arrays import Array
from saddlepath_core.interfaces.optimizer import Start
from saddlepath_core.interfaces.potential import Surface

Rung = tuple[str, Callable[[Surface], list[Start]]]
"""A method's name, and how it finds its starts."""


def rungs(endpoints: Endpoints, components: Components, first: str) -> Iterator[Rung]:
    """Cheapest first, without end. Nothing is computed until a rung is called."""

    def top(method: str, variant: int, surface: Surface) -> list[Start]:
        path = components.paths[method].path(endpoints.reaction, variant)
        return [find_top(surface, path, endpoints)]

    def relaxed(method: str, variant: int, _: Surface) -> list[Start]:
        path = components.paths[method].path(endpoints.reaction, variant)
        return relaxed_tops(components.potential, path, endpoints)

    def name(method: str, variant: int) -> str:
        return f"{method}, variant {variant}" if variant else method

    for method in dict.fromkeys([first, "geodesic"]):
        yield method, partial(top, method, 0)
    for variant in count():
        for method in ("geodesic", "idpp"):
            if variant or method not in (first, "geodesic"):
                yield name(method, variant), partial(top, method, variant)
            yield f"{name(method, variant)}, relaxed", partial(relaxed, method, variant)


def guess_rungs(endpoints: Endpoints, guess: Array) -> Iterator[Rung]:
    """Starts from a structure in the reaction's atom order, in any orientation."""

    def start(surface: Surface) -> list[Start]:
        return [Start(surface.evaluate(guess), endpoints.bonds)]

    yield "the given guess", start
