"""From a reactant and a product to a verified transition state."""
