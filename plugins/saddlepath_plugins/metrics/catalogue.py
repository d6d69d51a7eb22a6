"""Descriptors of the built-in metrics."""

from saddlepath_core.hooks import Plugin

PLUGINS = tuple(
    Plugin(api=1, kind="metric", name=name, summary=summary, factory=f"{__package__}.{factory}")
    for name, factory, summary in (
        ("ts_energy", "saddle:TsEnergy", "The highest image's energy, less the TS's, unsigned."),
        ("ts_rmsd", "saddle:TsRmsd", "RMSD between the highest image and the TS."),
        ("reacting_rmsd", "saddle:ReactingRmsd", "The same, over the atoms whose bonds change."),
        ("mblc", "saddle:Mblc", "The largest error in the length of a bond that changes."),
        ("barrier_error", "saddle:BarrierError", "The error in the rise from the reactant."),
        ("frechet_energy", "frechet:FrechetEnergy", "Discrete Fréchet distance, in energy."),
        ("frechet_profile", "frechet:FrechetProfile", "The same, on finely resampled profiles."),
        ("frechet_rmsd", "frechet:FrechetRmsd", "Discrete Fréchet distance, in RMSD."),
        ("asynchronicity", "saddle:Asynchronicity", "How far two forming bonds differ at the TS."),
    )
)
