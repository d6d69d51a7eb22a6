"""Descriptors."""

from saddlepath_core.extras import install_command
from saddlepath_core.hooks import Plugin
from saddlepath_plugins.path_models.mepin.options import MepinOptions

PLUGINS = (
    Plugin(
        api=1,
        kind="path_model",
        name="mepin",
        summary="An interpolation plus a deviation learned from endpoints and energies alone.",
        factory="saddlepath_plugins.path_models.mepin.model:Mepin",
        describe="saddlepath_plugins.descriptions:mepin",
        options=MepinOptions,
        needs={"geodesic": ("interpolator", "geodesic")},
        trainer="saddlepath_plugins.path_models.mepin.trainer:MepinTrainer",
        install=install_command("train"),
    ),
)
