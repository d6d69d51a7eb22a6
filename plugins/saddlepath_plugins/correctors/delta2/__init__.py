"""Δ² (Zhao et al., Chem. Sci. 14, 13392, 2023), and a network that also sees the orbitals."""
