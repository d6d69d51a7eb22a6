import pytest

from saddlepath_core.errors import InputError, MissingResourceError
from saddlepath_registry.discovery import discover

MODULE = """
from saddlepath_core.hooks import Plugin, hookimpl

def make(options, **needs):
    return needs

@hookimpl
def {hook}():
    yield Plugin(**dict(api=1, kind="interpolator", name="mine", summary="",
                        factory="stranger:make") | dict({changes}))
"""


def stranger(changes="", hook="saddlepath_plugins"):
    return MODULE.format(changes=changes, hook=hook)


def build(name):
    return discover().build(discover().select("path", name))


def test_the_built_ins_load_cleanly():
    assert discover().problems == []
    assert {"linear", "idpp", "geodesic"} <= {plugin.name for plugin in discover().plugins("path")}


def test_a_stranger_is_found_and_handed_what_it_needs(install):
    install("stranger", stranger("needs={'base': ('interpolator', 'linear')}"))
    assert discover().origin(discover().find("path", "mine")) == "stranger 1.2"
    assert type(build("mine")["base"]) is type(build("linear"))


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        ("import no_such_module", "No module named 'no_such_module'"),
        ("raise SystemExit(1)", "SystemExit"),
        (stranger(hook="saddlepath_plugin"), "unknown hook 'saddlepath_plugin'"),
        (stranger("api=2"), "plugin API 2"),
        (stranger("kind='solver'"), "the kinds are"),
        (stranger("options=dict"), "not a dataclass"),
        (stranger("name='linear', kind='path_model'"), "has that name"),
        (stranger("name='none'"), "has that name"),
    ],
)
def test_a_broken_plugin_is_named_and_the_others_work(install, source, problem):
    install("stranger", source)
    (reported,) = discover().problems
    assert reported.startswith("stranger 1.2")
    assert problem in reported
    assert type(build("linear")).__name__ == "Linear"
    with pytest.raises(InputError, match="did not load"):
        build("mine")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ("factory='absent:make', install='pip install absent'", "with: pip install absent"),
        ("needs={'me': ('interpolator', 'mine')}", "need each other: mine -> mine"),
    ],
)
def test_a_plugin_that_cannot_be_built_says_why(install, changes, message):
    install("stranger", stranger(changes))
    with pytest.raises(MissingResourceError, match=message):
        build("mine")
