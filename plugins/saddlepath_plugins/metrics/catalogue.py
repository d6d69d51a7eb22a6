"""Descriptors."""

from saddlepath_core.hooks import Plugin

PLUGINS: tuple[Plugin, ...] = ()
