"""MEPIN: an interpolation plus a learned deviation."""
