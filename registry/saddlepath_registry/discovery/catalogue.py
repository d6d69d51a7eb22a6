"""The installed plugins, and how a descriptor becomes a component."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from dataclasses import asdict, dataclass
from pkgutil import resolve_name
from typing import Any

from saddlepath_core.credit import Use
from saddlepath_core.errors import InputError, MissingResourceError, SaddlepathError
from saddlepath_core.extras import missing
from saddlepath_core.hooks import Kind, Plugin
from saddlepath_registry.discovery.options import parse_options
from saddlepath_registry.spelling import unknown_name

NONE = "none"
"""Turns an optional stage off, so no plugin may take this name."""


def name_space(kind: str) -> str:
    """Interpolators and path models are interchangeable, so one name space serves both."""
    return "path" if kind in ("interpolator", "path_model") else kind


@dataclass(frozen=True)
class Selection:
    """A plugin with validated options. Nothing heavy has been imported yet."""

    plugin: Plugin
    options: Any

    def settings(self) -> dict[str, Any]:
        """As a config would spell it out, defaults included."""
        return {"name": self.plugin.name, **asdict(self.options)}


class Catalogue:
    """Descriptors by name. Wherever a kind is asked for, "path" stands for both kinds of path."""

    def __init__(self) -> None:
        self.problems: list[str] = []
        """One line for each plugin that was left out."""
        self._plugins: dict[tuple[str, str], Plugin] = {}
        self._origins: dict[tuple[str, str], str] = {}

    def add(self, plugin: Plugin, origin: str) -> None:
        """The first to claim a name keeps it."""
        key = (name_space(plugin.kind), plugin.name)
        if key in self._plugins or plugin.name == NONE:
            owner = self._origins.get(key, "saddlepath")
            self.problems.append(
                f"{origin}: the {plugin.kind} {plugin.name!r} is left out: {owner} has that name"
            )
        else:
            self._plugins[key], self._origins[key] = plugin, origin

    def plugins(self, kind: str | None = None) -> list[Plugin]:
        """All plugins, or those of one name space."""
        return [
            plugin
            for (space, _), plugin in self._plugins.items()
            if kind is None or space == name_space(kind)
        ]

    def origin(self, plugin: Plugin) -> str:
        """The distribution that a plugin came from, with its version."""
        return self._origins[name_space(plugin.kind), plugin.name]

    def find(self, kind: str, name: str) -> Plugin:
        space = name_space(kind)
        if plugin := self._plugins.get((space, name)):
            return plugin
        error = unknown_name(space, name, (plugin.name for plugin in self.plugins(kind)))
        if self.problems:
            raise InputError(f"{error} Some plugins did not load: {'; '.join(self.problems)}")
        raise error

    def select(self, kind: str, name: str, options: Mapping[str, Any] | None = None) -> Selection:
        """Finds a plugin and validates its options, without importing it."""
        plugin = self.find(kind, name)
        return Selection(plugin, parse_options(plugin.options, options or {}, name_space(kind)))

    def build(self, selection: Selection) -> Any:
        """Imports the plugin and makes a new component."""
        return self._build(selection, ())

    def needs(self, plugin: Plugin) -> dict[str, Any]:
        """The components that a plugin asks to be handed, by keyword."""
        return self._needs(plugin, ())

    def trainer(self, plugin: Plugin) -> Any:
        """Imports what the descriptor names as its trainer."""
        if plugin.trainer is None:
            raise InputError(f"the {plugin.kind} {plugin.name!r} cannot be trained")
        with _loading(plugin):
            return resolve_name(plugin.trainer)

    def describe(self, kind: str, name: str, use: Use) -> str | None:
        """A plugin's own words for a use of it. None if it has none, or is not installed."""
        plugin = self._plugins.get((name_space(kind), name))
        if plugin is None or plugin.describe is None:
            return None
        with _loading(plugin):
            return str(resolve_name(plugin.describe)(use))

    def _build(self, selection: Selection, waiting: tuple[tuple[Kind, str], ...]) -> Any:
        plugin = selection.plugin
        needs = self._needs(plugin, waiting)
        with _loading(plugin):
            return resolve_name(plugin.factory)(selection.options, **needs)

    def _needs(self, plugin: Plugin, waiting: tuple[tuple[Kind, str], ...]) -> dict[str, Any]:
        if (plugin.kind, plugin.name) in waiting:
            chain = " -> ".join(name for _, name in waiting)
            raise MissingResourceError(f"plugins need each other: {chain} -> {plugin.name}")
        return {
            keyword: self._build(self.select(kind, name), (*waiting, (plugin.kind, plugin.name)))
            for keyword, (kind, name) in plugin.needs.items()
        }


@contextmanager
def _loading(plugin: Plugin) -> Iterator[None]:
    """A stranger's code can print or raise anything."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except SaddlepathError:
        raise
    except (Exception, SystemExit) as error:
        cause = str(error) if isinstance(error, ImportError) else repr(error)
        message = f"the {plugin.kind} {plugin.name!r} cannot be loaded: {cause}"
        if plugin.install and isinstance(error, ImportError):
            raise missing(message, plugin.install) from error
        raise MissingResourceError(message) from error
