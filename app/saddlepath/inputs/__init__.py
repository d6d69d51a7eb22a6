"""From what users have, be it SMILES, files, ASE `Atoms` or RDKit molecules, to a `Reaction`."""
