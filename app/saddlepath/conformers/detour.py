"""A stepwise route that runs below the single step, as the Cope chair does on some surfaces."""

from dataclasses import replace

import numpy as np
from numpy.linalg import LinAlgError

from saddlepath.conformers.facing import Plan, Pose
from saddlepath.conformers.rough import roughly_relaxed
from saddlepath.conformers.screen import Screen
from saddlepath.conformers.trials import Trial, Trials
from saddlepath.workflow import outcomes
from saddlepath.workflow.multistep import ChainSearch
from saddlepath.workflow.prepare import NoSuchMinimumError, prepare
from saddlepath.workflow.search import Search
from saddlepath.workflow.verify import Verdict
from saddlepath_core.errors import ConvergenceError
from saddlepath_core.geometry.bonds import bond_matrix
from saddlepath_core.result import Cost
from saddlepath_core.units import KCAL_PER_EV

_CLEARLY_LOWER = 2 / KCAL_PER_EV  # eV; within this, the single step is as good an answer
_STEP_ATTEMPTS = 2  # the first step is known, and the other is mostly found at once


def lowest_route(best: Trial, screen: Screen, trials: Trials) -> Trial:
    """The verified `best`, unless a saddle that the screen rejected starts a lower chain."""
    ceiling = best.top - _CLEARLY_LOWER
    halves = [
        (pose, verdict)
        for pose, verdict in screen.rejected
        if verdict.saddle.energy < ceiling and _goes_part_way(pose.plan, verdict)
    ]
    if not halves:
        return best
    pose, _ = min(halves, key=lambda half: half[1].saddle.energy)
    try:
        chain = _chain(pose, [each for own, each in halves if own.plan is pose.plan], trials)
    except (NoSuchMinimumError, ConvergenceError, LinAlgError):
        chain = None
    trials.meter.book("search")
    if chain is None:
        note = "a lower saddle leads part of the way, so a stepwise route may be lower"
        return replace(best, result=outcomes.noted(best.result, note))
    gap = (chain.top - best.top) * KCAL_PER_EV
    if chain.top > ceiling:
        note = f"there is a stepwise route too, whose highest TS lies {gap:+.1f} kcal/mol from this"
        return replace(best, result=outcomes.noted(best.result, note))
    note = f"a single step was verified too, {-gap:.1f} kcal/mol above this route's highest TS"
    result = chain.result
    if result.steps:
        reason = f"the lowest route found has {len(result.steps)} verified steps"
        result = replace(result, reason=reason)
    return replace(chain, result=outcomes.noted(result, note))


def _goes_part_way(plan: Plan, verdict: Verdict) -> bool:
    """Whether it joins one side to a minimum that has only some of the reaction's bond changes."""
    if verdict.irc is None:
        return False
    ends = bond_matrix(plan.sides[0].numbers, verdict.irc.frames[[0, -1]])
    known = [any(np.array_equal(end, side.bonds) for side in plan.sides) for end in ends]
    return sum(known) == 1 and not ((ends[0] != ends[1]) & ~plan.reacting).any()


def _chain(pose: Pose, verdicts: list[Verdict], trials: Trials) -> Trial | None:
    plan, meter, optimizer = pose.plan, trials.meter, trials.components.optimizer
    system, options = plan.reaction.system, trials.options
    ends = np.stack([roughly_relaxed(system, end, meter, optimizer) for end in pose.ends])
    if not plan.fits(ends):
        return None
    endpoints = prepare(plan.between(ends), meter, optimizer)
    options = replace(options, max_step_attempts=min(options.max_step_attempts, _STEP_ATTEMPTS))
    steps = ChainSearch(
        Search(endpoints, meter, optimizer, options, verdicts=verdicts), trials.components
    )
    links = steps.run()
    trials.attempts += steps.attempts
    if not links:
        return None
    verification = sum((link.verdict.cost for link in links), Cost())
    meter.rebook(verification, "verify", "search")
    result = outcomes.prepared(
        outcomes.blank(endpoints.reaction, meter), endpoints, meter, optimizer
    )
    return Trial(plan, outcomes.chained(result, links, (), meter, optimizer), verification)
