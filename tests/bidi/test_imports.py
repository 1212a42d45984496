import sys
from importlib import import_module
from pathlib import Path

import pytest

import strands.bidi
from strands.bidi import BidiAgent


def public_modules():
    root = Path(strands.bidi.__file__).parent
    names = (".".join(("bidi", *path.relative_to(root).with_suffix("").parts)) for path in root.rglob("*.py"))
    return sorted(name for name in (name.removesuffix(".__init__") for name in names) if "._" not in name)


def test_every_public_module_has_its_former_path():
    for name in public_modules():
        assert import_module(f"strands.experimental.{name}").__doc__ == f"The former home of `strands.{name}`."


@pytest.mark.parametrize(
    "module, name",
    [
        ("bidi", "BidiAgent"),
        ("bidi.hooks.events", "BidiAgentStopEvent"),
        ("bidi.io", "AudioIO"),
        ("bidi.io.audio", "AudioIO"),
        ("bidi.models", "BedrockNovaSonicModel"),
        ("bidi.models.bedrock", "BedrockNovaSonicModel"),
        ("bidi.models.openai.configs", "OpenAILiveAudioConfig"),
    ],
)
def test_a_former_path_gives_the_same_class_with_a_warning(module, name):
    with pytest.warns(DeprecationWarning, match=f"use strands.{module}"):
        former = getattr(import_module(f"strands.experimental.{module}"), name)
    assert former is getattr(import_module(f"strands.{module}"), name)


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="Nova Sonic works on this Python")
def test_the_default_model_says_which_python_it_needs():
    with pytest.raises(ImportError, match="Python 3.12"):
        BidiAgent()
