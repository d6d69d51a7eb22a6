"""From what users have, files or ASE `Atoms`, to a checked `Reaction`."""
