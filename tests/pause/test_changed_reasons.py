"""What becomes of an answer whose question comes back with another reason."""

from tests.pause.kit import answer, log_of, working


def settling(world, balance, **options):
    def work(tool_context):
        tool_context.interrupt("pay?", {"amount": balance[0]}, **options)
        world.paid.append(balance[0])

    return working(world, work)


def test_an_exact_question_is_asked_again(nested):
    balance = [10]
    paused = settling(nested, balance, exact=True)
    balance[0] = 9999
    again = nested(answer(paused))
    assert ([question.reason for question in again.interrupts], nested.paid) == ([{"amount": 9999}], [])
    nested(answer(again))
    assert nested.paid == [9999]


def test_any_other_keeps_its_answer_with_a_warning_and_both_reasons_are_recorded(nested, caplog):
    balance = [10]
    paused = settling(nested, balance)
    balance[0] = 9999
    nested(answer(paused))
    [entry] = log_of(nested)
    assert (nested.paid, entry["reason"], entry["reason_when_used"]) == ([9999], {"amount": 10}, {"amount": 9999})
    assert "exact=True" in caplog.text
