"""Plugin discovery and the reaction database."""
