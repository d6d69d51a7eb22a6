"""A run as one line of JSON."""

import json
from dataclasses import asdict
from typing import Any

from saddlepath.report.summary import all_notes
from saddlepath_core.result import STAGES, Cost, StationaryPoint
from saddlepath_registry.database import Run
from saddlepath_registry.database.records import imaginary_cm


def json_line(run: Run, **extra: Any) -> str:
    system = run.reaction.system
    understood = len(system.numbers) > 0
    record = {
        "name": run.reaction.name,
        "id": run.id,
        "status": run.status,
        "reason": run.reason,
        "level": run.level,
        "barrier_kcal": run.barrier_kcal,
        "reverse_barrier_kcal": run.reverse_barrier_kcal,
        "separated_barrier_kcal": run.separated_barrier_kcal,
        "reaction_energy_kcal": run.reaction_energy_kcal,
        "imaginary_cm": imaginary_cm(run),
        "diradical": None if run.saddle is None else run.saddle.diradical,
        "bonds_made": run.bonds_made,
        "bonds_broken": run.bonds_broken,
        "steps": None,
        "thermochemistry": run.thermochemistry and asdict(run.thermochemistry),
        "corrected": run.corrected and asdict(run.corrected),
        "notes": all_notes(run),
        "numbers": system.numbers.tolist(),
        "charge": system.charge if understood else None,
        "multiplicity": system.multiplicity if understood else None,
        "solvent": system.solvent,
        "reactant": _positions(run.reactant_minimum),
        "ts": _positions(run.saddle if run.status == "verified" else None),
        "product": _positions(run.product_minimum),
        "cost": {stage: asdict(run.cost.get(stage, Cost())) for stage in STAGES},
        "attempts": [asdict(attempt) for attempt in run.attempts],
        "created": run.created.isoformat(timespec="seconds"),
        "provenance": asdict(run.provenance),
        **extra,
    }
    return json.dumps(record)


def _positions(point: StationaryPoint | None) -> Any:
    return None if point is None else point.positions.tolist()
