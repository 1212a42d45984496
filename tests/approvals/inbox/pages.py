"""Reading the approvals page and sending its forms, without a browser."""

import time

from bs4 import BeautifulSoup


def soup(response):
    return BeautifulSoup(response.text, "html.parser")


def text(response, selector="main"):
    return " ".join(" ".join(part.get_text() for part in soup(response).select(selector)).split())


def buttons(response):
    return [button.get_text() for button in soup(response).select("main button")]


def at(address, action):
    return address.replace("?", f"/{action}?")


def finished(client, response):
    """Follow a slow resume to its end, as the page's script does."""
    while (body := soup(response).body) is not None and body.has_attr("data-running"):
        time.sleep(0.02)
        response = client.get(body["data-address"])
    return response


def post(client, address, **form):
    return finished(client, client.post(at(address, "answer"), data=form))


def press(client, response, button_text, **typed):
    """Send the form of a button with what its controls hold. `typed` replaces that, by the start of each label."""
    [button] = [each for each in soup(response).select("button") if each.get_text() == button_text]
    form = button.find_parent("form")
    data = {
        control["name"]: _value_of(control) for control in form.select("input:not([type=checkbox]), textarea, select")
    }
    for start, value in typed.items():
        [label] = [each for each in form.select("label[for]") if each.get_text().startswith(start)]
        options = {option.get_text(): option["value"] for option in form.select(f"#{label['for']} option")}
        data[label["for"]] = options[value] if options else value
    data = {name: value.replace("\n", "\r\n") for name, value in data.items()}
    return finished(client, client.post(form["action"], data={**data, button["name"]: button["value"]}))


def _value_of(control):
    if control.name == "select":
        return (control.select_one("option[selected]") or control.option)["value"]
    return control.get_text().removeprefix("\n") if control.name == "textarea" else control["value"]
