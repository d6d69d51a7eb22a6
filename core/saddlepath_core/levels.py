"""Names of levels of theory. It imports nothing, as listing runs must not load numpy."""


def full_level(level: str, geometry_level: str | None) -> str:
    """As a paper names it: high//low after single points."""
    return level if geometry_level in (None, level) else f"{level}//{geometry_level}"
