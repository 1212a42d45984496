import json

import pytest

from strands.experimental import config_to_agent
from strands.testing import ScriptedModel

CONFIG = json.dumps({"name": "Zoé", "prompt": "Réponds.", "tools": ["mes outils.py"]}, ensure_ascii=False, indent=1)


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mes outils.py").write_text("from strands import tool\n@tool\ndef ping(): ...")
    return tmp_path / "mon agent é.json"


def load(config, **options):
    agent = config_to_agent(config, model=ScriptedModel([]), **options)
    return agent.name, agent.system_prompt, agent.tool_names


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_config_loads_the_same_however_it_was_saved_or_named(path, encoding, newline):
    path.write_bytes(CONFIG.replace("\n", newline).encode(encoding))
    for config in (path, str(path), path.name, path.as_uri(), f"file://{path}", json.loads(CONFIG)):
        assert load(config) == ("Zoé", "Réponds.", ["ping"])


def test_arguments_win_over_the_config():
    assert load({"name": "a", "prompt": None, "model": "some-id"}, name="b") == ("b", None, [])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CONFIG.encode("cp1252"), "line 2: byte 0xe9 is not valid UTF-8"),
        (b"", "is empty"),
        (b'{"name": "a",}', "trailing commas"),
        (b"[]", "Give an object"),
        (b'{"system_prompt": "a"}', "'system_prompt' was unexpected.*prompt"),
        (b'{"tools": [1]}', "at tools -> 0"),
        (b'{"tools": ["./gone.py"]}', "no such file"),
    ],
)
def test_a_bad_config_names_the_cause(path, content, cause):
    path.write_bytes(content)
    with pytest.raises(ValueError, match=cause):
        load(path)


def test_a_missing_file_is_named(path):
    with pytest.raises(FileNotFoundError, match="mon agent"):
        load(path)
