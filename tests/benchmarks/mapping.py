"""How often atom mapping finds a data set's own bond changes, from SMILES without map numbers.

python -m tests.benchmarks.mapping DATA rdb7
python -m tests.benchmarks.mapping DATA cyclo --limit 100
"""

from collections import Counter
from itertools import islice
from pathlib import Path
from statistics import median
from time import process_time

import click
import numpy as np
from rdkit import Chem

from saddlepath.inputs.options import ReadOptions
from saddlepath.inputs.smiles import read_smiles

from .identity import _graph, _numberings
from .smiles import _drawn, _table, unmapped

OPTIONS = ReadOptions(max_atoms=300)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("name", type=click.Choice(["rdb7", "cyclo"]))
@click.option("--limit", type=int, help="The first so many of the test split.")
def mapping(data, name, limit):
    read_smiles("C=CC=C.C=C>>C1=CCCCC1", None, OPTIONS)  # the imports
    tally, seconds = Counter(), []
    for given in islice(_table(data, name).values(), limit):
        text, start = unmapped(given), process_time()
        found = read_smiles(text, None, OPTIONS)
        seconds.append(process_time() - start)
        tally[verdict(read_smiles(given, None, OPTIONS), found)] += 1
    click.echo(f"{tally.total()} reactions: {dict(tally.most_common())}")
    click.echo(f"median {1000 * median(seconds):.0f} ms, longest {1000 * max(seconds):.0f} ms")


def verdict(reference, found):
    own = np.arange(len(found.system.numbers))
    wanted = condensed(reference, own)
    tried = [condensed(found, order) for order in (own, *found.other_mappings)]
    matches = [next(_numberings(wanted, each), None) is not None for each in tried]
    if any(matches):
        return "first" if matches[0] else "among the others tried"
    return "missed: ours has fewer changes" if changes(tried[0]) < changes(wanted) else "missed"


def condensed(reaction, order):
    """One graph, whose edges say on which sides they are bonds."""
    before, after = (Chem.GetAdjacencyMatrix(_drawn(side)) for side in reaction.smiles.split(">>"))
    return _graph(reaction.system.numbers, before + 2 * after[np.ix_(order, order)])


def changes(graph):
    return sum(kind != 3 for *_, kind in graph.edges(data="kind"))


if __name__ == "__main__":
    mapping()
