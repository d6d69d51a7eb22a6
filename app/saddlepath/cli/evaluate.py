"""`saddlepath evaluate`."""

import click

from saddlepath.cli.evaluate_corrector import corrector
from saddlepath.cli.evaluate_path import path


@click.group(commands=[path, corrector])
def evaluate() -> None:
    """Score path methods or a corrector on reference reactions."""
