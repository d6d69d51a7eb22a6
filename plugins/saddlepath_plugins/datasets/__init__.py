"""Data sets: reactions from a published layout."""
