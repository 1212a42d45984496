"""The histories and prompts that a program can name, odd and malformed ones included."""

from .trace import mark


def _user(*blocks):
    return {"role": "user", "content": list(blocks)}


def _assistant(*blocks):
    return {"role": "assistant", "content": list(blocks)}


def _call(call_id, name="pay"):
    return {"toolUse": {"toolUseId": call_id, "name": name, "input": {"amount": 99}}}


def _result(call_id, filler=0):
    content = [{"text": mark(f"result {call_id}") + " filler" * filler}]
    return {"toolResult": {"toolUseId": call_id, "status": "success", "content": content}}


def history_part(kind, label):
    question = {"text": mark(f"question {label}")}
    answer = {"text": mark(f"answer {label}")}
    image = {"image": {"format": "png", "source": {"bytes": b"\x89PNG"}}}
    reasoning = {"reasoningContent": {"reasoningText": {"text": "thinking", "signature": "s"}}}

    def exchange(calls, results):
        return [_user(question), _assistant(*calls), _user(*results), _assistant(answer)]

    return {
        "chat": [_user(question), _assistant(answer)],
        "exchange": exchange([_call(label)], [_result(label)]),
        "long_result": exchange([_call(label)], [_result(label, filler=300)]),
        "result_with_text": exchange([_call(label)], [_result(label), {**question}]),
        "half_answered": exchange([_call(label), _call(f"{label}b")], [_result(label)]),
        "bad_tool_name": exchange([_call(label, "bad name!")], [_result(label)]),
        "user": [_user(question)],
        "assistant": [_assistant(answer)],
        "open_call": [_user(question), _assistant(_call(label))],
        "orphan_result": [_user(_result(label))],
        "call_from_user": [_user(_call(label))],
        "blank": [_user(question), _assistant({"text": ""})],
        "no_content": [_user(question), _assistant()],
        "image": [_user(question, image), _assistant(answer)],
        "reasoning": [_user(question), _assistant(reasoning, answer)],
    }[kind]


def history(kinds):
    return [message for at, kind in enumerate(kinds) for message in history_part(kind, f"h{at}")]


def prompt(kind, number):
    label = f"p{number}"
    text = mark(f"prompt {label}")
    return {
        None: text,
        "none": None,
        "empty_list": [],
        "blank": " ",
        "blocks": [{"text": text}, {"text": mark("and more")}],
        "messages": [*history_part("chat", label), _user({"text": text})],
        "result": [_result(label)],
        "call_from_user": [_user(_call(label))],
        "open_call": history_part("open_call", label),
    }[kind]
