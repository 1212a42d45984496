"""Workers that die during the resume of built agents and generated code."""

import itertools
import json
import multiprocessing
import shutil

import pytest

from tests_integ.vended_tools import delegating


@pytest.fixture(params=delegating.KINDS)
def kind(request):
    if request.param == "programmatic_tool_caller":
        pytest.importorskip("pydantic_monty")
    return request.param


def work(folder, kind, death=""):
    """Give the open questions or the tool's status, or None if the worker died."""
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload([delegating.__name__])
    worker = processes.Process(target=delegating.main, args=(folder, kind, death))
    worker.start()
    worker.join()
    assert worker.exitcode in (0, delegating.KILLED)
    return None if worker.exitcode else json.loads((folder / "state").read_text())


def payments(folder):
    return list(map(int, (folder / "book").read_text().split()))


@pytest.mark.parametrize("amount", [2, 3])
def test_a_payment_that_was_cut_off_is_asked_about_and_not_repeated(tmp_path, kind, amount):
    assert work(tmp_path, kind) == ["approval"]
    assert work(tmp_path, kind, f"tool:{amount}") is None
    assert work(tmp_path, kind) == ["outcome_unknown"]
    assert payments(tmp_path) == [1, 2, 3][:amount]
    work(tmp_path, kind)
    # To generated code a skipped call is an error, and this code does not catch it.
    assert payments(tmp_path) == ([1, 2, 3][:amount] if kind == "programmatic_tool_caller" else [1, 2, 3])


def test_no_payment_is_repeated_whichever_write_is_the_last(tmp_path, kind):
    assert work(tmp_path, kind) == ["approval"]
    paused = tmp_path / "store", tmp_path / "book"
    for count in itertools.count(1):
        folder = tmp_path / str(count)
        shutil.copytree(paused[0], folder / "store")
        shutil.copy(paused[1], folder)
        if work(folder, kind, f"write:{count}") is not None:
            break
        if (state := work(folder, kind)) == ["outcome_unknown"]:
            assert work(folder, kind) in ("success", "error")
            assert len(set(payments(folder))) == len(payments(folder))
        else:
            assert (state, payments(folder)) == ("success", [1, 2, 3])
    assert count > 4
    assert payments(folder) == [1, 2, 3]
