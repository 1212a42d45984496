import importlib
import json
import sys
import time

import pytest

from strands.testing import tool_call
from strands.tools.loader import ToolLoader
from tests.tools.calls import results_in, scripted, text_of

GREET = '''from strands import tool

@tool
def greet() -> str:
    """Dire bonjour,
    très poliment."""
    return "héllo"
'''
SPEC_STYLE = """
TOOL_SPEC = {"name": "shout", "description": "Shout.", "inputSchema": {"properties": {"word": {}}}}

{kind} shout(tool, **state):
    text = tool["input"]["word"].upper() + state["mark"]
    return {"toolUseId": tool["toolUseId"], "status": "success", "content": [{"text": text}]}
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """`./tools`, under a working directory with a space and an accent."""
    made = tmp_path / "mes données" / "tools"
    made.mkdir(parents=True)
    monkeypatch.chdir(made.parent)
    return made


def save(path, text, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    return path


def greeting(agent):
    return text_of(agent.tool.greet(record_direct_tool_call=False))


def eventually(check):
    deadline = time.monotonic() + 20
    while not check():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (GREET, "utf-8"),
        (GREET, "utf-8-sig"),
        (GREET, "utf-16"),
        (GREET.replace("\n", "\r\n"), "utf-8-sig"),
        (GREET.replace("\n", "\r"), "utf-8"),
        ("# coding: cp1252\n" + GREET, "cp1252"),
    ],
)
def test_a_file_loads_the_same_however_it_was_saved(folder, text, encoding):
    agent = scripted(tools=[str(save(folder / "mon outil é.py", text, encoding))])
    assert greeting(agent) == "héllo"
    assert agent.tool_registry.get_all_tool_specs()[0]["description"] == "Dire bonjour,\ntrès poliment."


@pytest.mark.parametrize(
    ("text", "encoding", "cause"),
    [
        (GREET, "cp1252", "line 6: byte 0xe8 is not valid UTF-8"),
        ("x = 1", "utf-16-le", "unmarked UTF-16"),
        ("def broken(:", "utf-8", "line 1"),
        ("", "utf-8", "no @tool function and no TOOL_SPEC"),
        ("TOOL_SPEC = {'name': 'x'}", "utf-8", "missing function bad"),
        ("import not_installed_anywhere", "utf-8", "not_installed_anywhere"),
    ],
)
def test_a_bad_file_names_the_cause(folder, text, encoding, cause):
    with pytest.raises(ValueError, match=rf"bad\.py.*{cause}"):
        scripted(tools=[save(folder / "bad.py", text, encoding)])


@pytest.mark.parametrize(
    ("reference", "cause"),
    [("tools/no.py", "no such file"), ("./tools", "is a folder"), ("no.such", "importing it"), ("json:loads", "@tool")],
)
def test_a_bad_reference_names_the_cause(folder, reference, cause):
    with pytest.raises(ValueError, match=cause):
        scripted(tools=[reference])


@pytest.mark.parametrize("kind", ["def", "async def"])
def test_a_tool_spec_file_gets_the_request_and_the_invocation_state(folder, kind):
    path = save(folder / "shout.py", SPEC_STYLE.replace("{kind}", kind))
    agent = scripted(tool_call("shout", word="hey"), tools=[path])
    agent("go", invocation_state={"mark": "!"})
    assert text_of(results_in(agent)[0]) == "HEY!"


def test_every_way_to_point_at_a_module(folder, monkeypatch):
    path = save(folder / "two_tools.py", GREET + "\nwave = tool(name='wave')(lambda: 1)")
    monkeypatch.syspath_prepend(folder)
    for source in (importlib.import_module("two_tools"), "two_tools", "tools/two_tools.py", {"path": str(path)}):
        assert scripted(tools=[source]).tool_names == ["greet", "wave"]
    for source in ("two_tools:wave", {"path": str(path), "name": "wave"}):
        assert scripted(tools=[source]).tool_names == ["wave"]
    with pytest.raises(ValueError, match="which has: greet, wave"):
        scripted(tools=[{"path": str(path), "name": "bow"}])
    with pytest.deprecated_call():
        assert ToolLoader.load_tool(str(path), "two_tools").tool_name == "greet"


def test_a_file_imports_its_neighbours_and_shadows_no_module(folder):
    save(folder / "neighbour_of_json.py", GREET)
    before = list(sys.path)
    agent = scripted(tools=[save(folder / "json.py", "from neighbour_of_json import greet")])
    assert (greeting(agent), sys.modules["json"], sys.path) == ("héllo", json, before)


def test_the_folder_loads_only_when_asked_and_skips_what_is_broken(folder, caplog):
    save(folder / "greet.py", GREET)
    for name in ("broken.py", "._greet.py", "__init__.py", "notes.txt"):
        save(folder / name, "not python")
    assert scripted().tool_names == []
    assert scripted(load_tools_from_directory=True).tool_names == ["greet"]
    assert ["broken.py" in message for message in caplog.messages] == [True]


def test_hot_reload_follows_new_files_edits_and_saves_by_rename(folder):
    agents = [scripted(load_tools_from_directory=True) for _ in range(2)]
    save(folder / "greet.py", GREET)
    eventually(lambda: all(agent.tool_names == ["greet"] for agent in agents))
    save(folder / "greet.py", GREET.replace("héllo", "hållo"))  # Same size, and probably the same second.
    eventually(lambda: all(greeting(agent) == "hållo" for agent in agents))
    save(folder / "greet.tmp", GREET.replace("héllo", "hej")).replace(folder / "greet.py")
    eventually(lambda: all(greeting(agent) == "hej" for agent in agents))


def test_a_broken_save_keeps_the_earlier_version(folder, caplog):
    save(folder / "greet.py", GREET)
    agent = scripted(load_tools_from_directory=True)
    save(folder / "greet.py", "def broken(:")
    eventually(lambda: "earlier version stays" in caplog.text)
    assert greeting(agent) == "héllo"
