"""The whole flow for one reaction, whether it comes as SMILES, as 3D structures or from a result.

reaction -> mappings -> guesses -> converge -> verify -> steps -> species -> Result -> levels, rates
"""

from collections.abc import Callable
from dataclasses import replace

from saddlepath.components import Components, SearchOptions
from saddlepath.embedding.poses import MappedReaction
from saddlepath.job import Job
from saddlepath.levels.finish import finish, needs_frequencies
from saddlepath.search.guesses.prior import Prior
from saddlepath.species.ahead import sampling_ahead
from saddlepath.species.minima import NUMERICAL_ERRORS
from saddlepath.steps.find import PathwaySearch
from saddlepath.steps.molecules import with_molecules
from saddlepath.steps.pathway import Miss, Outcome, Pathway
from saddlepath.steps.poses import limit_sampling, mappings_of
from saddlepath.steps.results import assemble, cost_of, noted
from saddlepath.steps.spectators import bare_saddle, without_spectators
from saddlepath_core.reaction import Reaction
from saddlepath_core.result import Result

_NO_PRIOR = Prior()
_PROVISIONAL = "a lower TS may exist, and energies are measured from the ends of the IRC"


def solve(
    reaction: Reaction,
    components: Components,
    options: SearchOptions,
    conformers: int | None = 0,
    prior: Prior = _NO_PRIOR,
) -> Result:
    """`conformers` is the setting. Raises `UnsupportedError` outside the potential's domain."""
    components.potential.check(reaction.system)
    job = Job(components, options.on(components.potential, len(prior.saddles)), conformers)
    limit_sampling(job, reaction)
    job.needs_frequencies = needs_frequencies(job, reaction.system)
    try:
        mappings = mappings_of(job, reaction)
        with sampling_ahead(job, mappings[0]) as sample_the_rest:
            outcome = _find(job, reaction, mappings, prior, components.on_best)
            if isinstance(outcome, Pathway):
                sample_the_rest()
        if isinstance(outcome, Pathway):
            outcome = with_molecules(job, outcome, prior)
    except NUMERICAL_ERRORS as error:
        outcome = Miss(str(error))
    result = finish(job, assemble(job, reaction, outcome))
    return replace(result, cost=cost_of(job, outcome))


def _find(
    job: Job,
    reaction: Reaction,
    mappings: list[MappedReaction],
    prior: Prior,
    on_best: Callable[[Result], None] | None = None,
) -> Outcome:
    """Spectators may speed a step but do not define it, so the TS without them is found first."""
    bare = None
    if smaller := without_spectators(job, reaction, mappings):
        atoms, alone = smaller
        own = Job(job.components, job.options, job.conformers)
        found = _find(own, alone, mappings_of(own, alone), prior.bare())
        job.record("without the spectators", found.reason if isinstance(found, Miss) else "found")
        bare = bare_saddle(found, atoms)

    def tell(best: Outcome) -> None:
        if on_best:
            on_best(
                noted(assemble(job, reaction, best), *[_PROVISIONAL] * isinstance(best, Pathway))
            )

    outcome = PathwaySearch(job, mappings, prior, tell).run(bare)
    return replace(outcome, bare_saddle=bare) if isinstance(outcome, Pathway) else outcome
