"""From entry points to descriptors, and from descriptors and options to components."""

from saddlepath_registry.discovery.catalogue import Catalogue, Selection
from saddlepath_registry.discovery.entry_points import discover
from saddlepath_registry.discovery.options import parse_options

__all__ = ["Catalogue", "Selection", "discover", "parse_options"]
