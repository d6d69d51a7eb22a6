"""Types, interfaces and maths shared by saddlepath and its plugins.

Lengths are in Å, energies in eV and masses in amu. Positions and gradients have shape (atoms, 3).
Nothing is imported here, so that listing plugins does not load numpy.
"""
