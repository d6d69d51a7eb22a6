"""What a plugin of each kind implements."""
