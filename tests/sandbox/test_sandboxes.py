import asyncio
import os
import pickle
import threading
from contextlib import aclosing

import pytest

from strands.sandbox import ExecutionResult, StreamChunk
from strands.sandbox.docker import DockerSandbox
from strands.sandbox.errors import SandboxAbortError, SandboxPathNotFoundError, SandboxTimeoutError
from strands.sandbox.ssh import SshSandbox

AWKWARD = ["plain.txt", "é ü.txt", "it's $HOME `x`", "-rf", "two\nlines", ".hidden", "*"]


async def test_a_command_gives_its_output_and_exit_code(sandbox):
    assert await sandbox.execute("echo é; echo err >&2; exit 3") == ExecutionResult(3, "é\n", "err\n")


async def test_directory_and_variables_arrive_as_text(sandbox, tmp_path):
    (folder := tmp_path / "a b'c").mkdir()
    result = await sandbox.execute('pwd -P; printf %s "$WORD"', cwd=str(folder), env={"WORD": "$(echo x) 'y'"})
    assert result.stdout == f"{folder.resolve()}\n$(echo x) 'y'"


async def test_nothing_runs_if_the_directory_is_missing(sandbox, tmp_path):
    result = await sandbox.execute("true; echo ran", cwd=str(tmp_path / "absent"))
    assert result.exit_code != 0 and result.stdout == ""


async def test_bad_names_are_refused(sandbox):
    with pytest.raises(ValueError, match="variable name"):
        await sandbox.execute("true", env={"A B": "1"})
    with pytest.raises(ValueError, match="invalid characters"):
        await sandbox.execute_code("true", "sh -x")


async def test_code_of_any_length_reaches_the_interpreter(sandbox):
    assert (await sandbox.execute_code("# padding\n" * 20_000 + "echo 'a\"b'", "sh")).stdout == 'a"b\n'


async def test_a_timeout_ends_the_command(sandbox):
    with pytest.raises(SandboxTimeoutError, match="0.1 seconds"):
        await sandbox.execute("sleep 600", timeout=0.1)


async def test_a_cancel_keeps_the_output_so_far(sandbox):
    signal = threading.Event()
    with pytest.raises(SandboxAbortError) as caught:
        async for _ in sandbox.execute_streaming("echo begun; sleep 600", cancel_signal=signal):
            signal.set()
    assert pickle.loads(pickle.dumps(caught.value)).stdout == "begun\n"


async def test_closing_a_stream_kills_what_the_command_started(sandbox, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = asyncio.create_task(asyncio.to_thread(pipe.read_bytes))
    async with aclosing(sandbox.execute_streaming(f"(exec 3> '{pipe}'; echo up; sleep 600) & wait")) as stream:
        assert await anext(stream) == StreamChunk("up\n")
    assert await reader == b""  # The pipe ends only when its writer has died.


async def test_files_keep_their_names_and_bytes(sandbox, tmp_path):
    folder = tmp_path / "new" / "folder"
    for name in AWKWARD:
        await sandbox.write_file(str(folder / name), name.encode() + bytes(range(256)))
        assert await sandbox.read_file(str(folder / name)) == name.encode() + bytes(range(256))
    await sandbox.remove_file(str(folder / "*"))
    assert [entry.name for entry in await sandbox.list_files(str(folder))] == sorted(AWKWARD[:-1])


@pytest.mark.parametrize("size", [0, 300_000])
async def test_empty_and_large_files(sandbox, tmp_path, size):
    await sandbox.write_file(str(tmp_path / "f"), data := os.urandom(size))
    assert (tmp_path / "f").read_bytes() == data == await sandbox.read_file(str(tmp_path / "f"))


async def test_missing_is_told_from_other_failures(sandbox, tmp_path):
    for operation in (sandbox.read_file, sandbox.list_files):
        with pytest.raises(SandboxPathNotFoundError):
            await operation(str(tmp_path / "no" / "such"))
    with pytest.raises(IsADirectoryError):
        await sandbox.read_file(str(tmp_path))


async def test_clients_get_their_options(clients):
    await DockerSandbox("box", user="1000").execute("true")
    assert (clients / "docker.arguments").read_text().split() == [
        "exec",
        "--user",
        "1000",
        "--",
        "box",
        "sh",
        "-c",
        "true",
    ]
    await SshSandbox("box.invalid", working_dir="/", port=2222, ssh_options=["ConnectTimeout=5"]).execute("true")
    given = set((clients / "ssh.arguments").read_text().split())
    assert given >= {"2222", "ConnectTimeout=5", "BatchMode=yes", "StrictHostKeyChecking=accept-new"}


def test_ssh_options_that_run_programs_need_consent():
    with pytest.raises(ValueError, match="allow_unsafe_ssh_options"):
        SshSandbox("box.invalid", working_dir="/", ssh_options=["proxycommand true"])


async def test_a_missing_client_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    result = await DockerSandbox("box").execute("true")
    assert (result.exit_code, result.stderr) == (127, "docker is not installed or not on PATH")
