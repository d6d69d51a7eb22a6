"""Path models: learned paths."""
