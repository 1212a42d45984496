from tests.examples.processes import COMMAND, DESK, run, run_at_terminal

SMALL, LARGE = "Ran: refund of 40.00 for A-1001", "Ran: refund of 900.00 for A-1002"


def test_with_no_terminal_it_approves_one_and_says_so(tmp_path):
    done = run(DESK, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert "is a script" in done.stdout and done.stdout.count("No terminal") == 2
    assert 'desk > billing asks: refund {"order": "A-1001", "amount": 40}' in done.stdout
    assert done.stdout.count(SMALL) == 1 and LARGE not in done.stdout
    assert 'Cancelled: refund {"order": "A-1002"' in done.stdout
    assert not list(tmp_path.iterdir())


def test_at_a_terminal_only_y_or_n_is_an_answer():
    code, shown = run_at_terminal(DESK, typed=["", "maybe", "n", "Y"])
    assert code == 0 and shown.count("Approve?") == 4
    assert SMALL not in shown and shown.count(LARGE) == 1


def test_the_end_of_input_runs_nothing():
    code, shown = run_at_terminal(DESK, typed=["y"])
    assert code == 1 and "Ran:" not in shown and "Traceback" not in shown


def test_a_session_pauses_and_a_second_run_answers(tmp_path):
    first, second, third = (run(DESK, "--session", tmp_path) for _ in range(3))
    assert [done.returncode for done in (first, second, third)] == [0, 0, 0]
    assert "Paused" in first.stdout and "Ran:" not in first.stdout
    assert second.stdout.count(SMALL) == 1 and LARGE not in second.stdout
    assert "finished" in third.stdout and "Ran:" not in third.stdout


def test_a_late_yes_runs_nothing():
    shown = run(DESK, "--expires-in", 0).stdout
    assert "Ran:" not in shown and "expired" in shown


def test_an_unknown_model_lists_the_choices():
    done = run(DESK, "--model", "ollama")
    assert done.returncode == 1 and "ollama:ID" in done.stderr and "Traceback" not in done.stderr


def test_the_command_answers_a_pause_in_a_database(tmp_path):
    store = ("--store", "sqlite:///desk.db")
    assert "Paused and stored" in run(DESK, "--session", store[1], cwd=tmp_path).stdout
    listed = run(*COMMAND, *store, "list", cwd=tmp_path).stdout
    assert "2 waiting" in listed
    answered = run(*COMMAND, *store, "--agent", f"{DESK}:open_desk", "approve", listed[:12], cwd=tmp_path)
    assert "Ran: refund of 40.00" in answered.stderr
