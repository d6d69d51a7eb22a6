"""Free energies and rates, from stationary points with their frequencies."""
