import json
from dataclasses import replace

import pytest

from strands import Agent
from strands.sandbox.docker import DockerSandbox
from strands.sandbox.not_a_sandbox_local_environment import NotASandboxLocalEnvironment
from strands.testing import ScriptedModel, tool_call
from strands.vended_tools import edit as edit_tool
from strands.vended_tools import file_editor, make_read, read, shell, write


def call(*calls, sandbox=None, tools=(shell, file_editor, read, write, edit_tool)):
    """Have a model make the calls in one turn, and return each one's status and text."""
    agent = Agent(model=ScriptedModel([[*calls], "done"]), tools=[*tools], sandbox=sandbox, callback_handler=None)
    agent("go")
    results = [block["toolResult"] for block in agent.messages[2]["content"]]
    return [(result["status"], result["content"][0]["text"]) for result in results]


def edit(command, path, **arguments):
    return tool_call("file_editor", command=command, path=str(path), **arguments)


def test_a_failing_command_is_a_result(sandbox):
    [(status, text)] = call(tool_call("shell", command="echo hi; exit 2"), sandbox=sandbox)
    assert (status, json.loads(text)) == ("success", {"output": "hi\n", "error": "", "exit_code": 2})


def test_a_hung_command_is_an_error():
    [(status, text)] = call(tool_call("shell", command="sleep 600", timeout=1))
    assert status == "error" and "timed out" in text


def test_a_remote_sandbox_brings_its_tools(clients, tmp_path):
    sandbox = DockerSandbox("box", working_dir=str(tmp_path))
    call(tool_call("sandbox_shell", command="echo x > made"), sandbox=sandbox, tools=())
    assert (tmp_path / "made").read_text() == "x\n"


def test_create_then_view(sandbox, tmp_path):
    file = tmp_path / "new folder" / "é.txt"
    call(edit("create", file, file_text="one\ntwo\nthree\n"), sandbox=sandbox)
    (_, lines), (_, tree) = call(edit("view", file, view_range=[2, -1]), edit("view", tmp_path), sandbox=sandbox)
    assert lines.split("\n")[1:] == ["     2  two", "     3  three"]
    assert tree.split("\n")[1:] == ["new folder/", "new folder/é.txt"]


def test_create_spares_a_file_that_is_listed_in_another_case(tmp_path):
    class IgnoresCase(NotASandboxLocalEnvironment):
        async def list_files(self, path, **kwargs):
            return [replace(entry, name=entry.name.upper()) for entry in await super().list_files(path)]

    (file := tmp_path / "readme").write_text("kept")
    [(status, text)] = call(edit("create", file, file_text="lost"), sandbox=IgnoresCase())
    assert (status, file.read_text()) == ("error", "kept") and "already exists" in text


def test_an_edit_keeps_the_mark_line_endings_and_tabs(tmp_path):
    (file := tmp_path / "f").write_bytes("\ufeffa\r\n\tb\r\nc".encode())
    call(edit("str_replace", file, old_str="a\n\tb", new_str="é\n\tB"))
    call(edit("insert", file, insert_line=3, new_str="d"))
    assert file.read_bytes() == "\ufeffé\r\n\tB\r\nc\r\nd".encode()


def test_edits_in_one_turn_all_land(tmp_path):
    (file := tmp_path / "f").write_text("a b c d")
    call(*(edit("str_replace", file, old_str=letter, new_str=letter.upper()) for letter in "abcd"))
    assert file.read_text() == "A B C D"


@pytest.mark.parametrize(
    ("content", "command", "arguments", "cause"),
    [
        (b"x\nx\n", "str_replace", {"old_str": "x"}, "2 times, at lines [1, 2]"),
        (b"x", "str_replace", {"old_str": "y"}, "did not appear"),
        (b"x", "str_replace", {}, "needs `old_str`"),
        (b"caf\xe9", "str_replace", {"old_str": "c"}, "not UTF-8"),
        (b"x", "create", {"file_text": "y"}, "already exists"),
        (b"x", "insert", {"insert_line": 5, "new_str": "y"}, "between 0 and 1"),
        (b"x", "view", {"view_range": [3, 4]}, "Invalid `view_range`"),
    ],
)
def test_a_refused_edit_names_the_cause_and_changes_nothing(tmp_path, content, command, arguments, cause):
    (file := tmp_path / "f").write_bytes(content)
    [(status, text)] = call(edit(command, file, **arguments))
    assert status == "error" and cause in text
    assert file.read_bytes() == content


def test_paths_must_be_plain_and_absolute(tmp_path):
    (_, relative), (_, climbing) = call(edit("view", "f"), edit("view", tmp_path / "a" / ".."))
    assert "not absolute" in relative and "without `..`" in climbing


def test_write_edit_and_read_a_window(sandbox, tmp_path):
    path = str(tmp_path / "a b" / "f.txt")
    call(tool_call("write", path=path, content="a\r\nb\r\nc\r\n"), sandbox=sandbox)
    call(tool_call("edit", path=path, old_str="b", new_str="x\ny"), sandbox=sandbox)
    [(_, text)] = call(tool_call("read", path=path, offset=2, limit=2), sandbox=sandbox)
    assert text == "     2  x\n     3  y\n(1 more lines; go on with offset=4)"
    assert (tmp_path / "a b" / "f.txt").read_bytes() == b"a\r\nx\r\ny\r\nc\r\n"


def test_read_gives_media_or_says_why_not(tmp_path):
    (image := tmp_path / "photo.JPG").write_bytes(b"\xff\xd8")
    agent = Agent(model=ScriptedModel([]), tools=[read])
    result = agent.tool.read(path=str(image))
    assert result["content"] == [{"image": {"format": "jpeg", "source": {"bytes": b"\xff\xd8"}}}]
    for reader, cause in ((make_read(media=False), "cannot be shown"), (make_read(max_media_bytes=1), "at most 1")):
        assert cause in call(tool_call("read", path=str(image)), tools=[reader])[0][1]
