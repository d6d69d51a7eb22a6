"""`saddlepath run`."""

from pathlib import Path
from typing import Any

import click

from saddlepath.cli.options import config_options, input_options
from saddlepath.cli.reactions import read_arguments
from saddlepath.cli.screen import screen, screening_options
from saddlepath.cli.startup import import_quickly
from saddlepath.config.overrides import as_override
from saddlepath_registry.location import Location


@click.command()
@input_options
@click.option(
    "--ts-guess",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A structure to start the search from, in any atom order.",
)
@click.option(
    "--substituents",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A table of groups, such as OMe or CF3, for the positions [*:1], [*:2] of a SMILES.",
)
@click.option(
    "--conformers",
    type=int,
    help="Try this many conformers of the TS; 0 takes 3D structures as given.",
)
@click.option("--temperature", type=float, help="In K, for free energies and rates.")
@config_options
@screening_options
def run(
    conformers: int | None,
    temperature: float | None,
    overrides: tuple[str, ...],
    jobs: int | None,
    time_limit: float | None,
    scheduler: str | None,
    retry: bool,
    db: Location,
    as_json: bool,
    units: str,
    **arguments: Any,
) -> None:
    """Find and verify transition states, and store them.

    \b
    INPUTS are one of:
      'C=CC=C.C=C>>C1=CCCCC1'     a reaction SMILES, in quotes
      reactant.xyz product.xyz    also sdf, mol, mol2, pdb, Gaussian and ORCA files
      a.xyz + b.xyz product.xyz   the molecules of a side in separate files
      both.xyz                    two frames: the reactant and the product
      reactions.csv               a batch; also xlsx, a .smi list, extxyz or a folder

    Exits with 0 if every reaction got an answer, 1 if one is unverified or failed, and 2 for bad
    input or options.
    """
    import_quickly()
    flags = as_override(
        jobs=jobs, time_limit=time_limit, conformers=conformers, temperature=temperature
    )
    config, found = read_arguments(
        overrides=(*overrides, flags), temperature=temperature, **arguments
    )

    from saddlepath.inputs.batch import Batch
    from saddlepath_core.reaction import Reaction

    tasks: Batch | list[Reaction] = found if isinstance(found, Batch) else [found]
    screen(
        config,
        tasks,
        len(tasks),
        db=db,
        scheduler=scheduler,
        retry=retry,
        as_json=as_json,
        units=units,
    )
