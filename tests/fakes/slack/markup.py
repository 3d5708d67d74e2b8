"""What Slack makes of text and blocks: what is shown, who is pinged, what is refused."""

import re

TOKEN = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")


def texts(node):
    """Every text object and Markdown block, at any depth, buttons' labels aside."""
    if isinstance(node, list):
        return [text for child in node for text in texts(child)]
    if not isinstance(node, dict) or node.get("type") == "button":
        return []
    if node.get("type") in ("mrkdwn", "plain_text", "markdown"):
        return [node]
    return texts(list(node.values()))


def buttons(blocks):
    return {
        element["text"]["text"]: element
        for block in blocks or ()
        for element in block.get("elements", ())
        if element["type"] == "button"
    }


def visible_text(message):
    """Links come out as `[label](url)`, so that a scenario can look for either half."""
    shown = [text["text"] for text in texts(message.get("blocks"))] or [message.get("text", "")]
    return unescape(TOKEN.sub(_show_token, "\n".join(shown)))


def unescape(text):
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def as_typed(text, known_ids):
    """Escapes a person's text as the client does; mentions of real ids and links stay tokens."""
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")

    def revive(match):
        real = match[2] is None or match[2] in known_ids
        return f"<{match[1]}>" if real else match[0]

    text = re.sub(r"&lt;((?:@|#|!subteam\^)(\w+)|!here|!channel|!everyone)&gt;", revive, text)
    return re.sub(r"(?<!\S)(https?://[^\s|]*[\w/])", r"<\1>", text)


def pings(message, handles):
    """`handles` maps the names that Slack would link by itself to their ids."""
    links_names = message.get("link_names") in (True, "1", "true") or message.get("parse") == "full"
    sources = [(message.get("text") or "", links_names)]
    sources += [
        (text["text"], not text.get("verbatim"))
        for text in texts([message.get("blocks"), message.get("attachments")])
        if text["type"] != "plain_text"
    ]
    names = {"here": "here", "channel": "everyone", "everyone": "everyone", **handles}
    found = []
    for text, bare_names_count in sources:
        found += re.findall(r"<(?:@|!subteam\^)(\w+)[^<>]*>", text)
        found += [names[name] for name in re.findall(r"<!(here|channel|everyone)\b[^<>]*>", text)]
        if bare_names_count:
            bare = re.findall(r"(?<![A-Za-z0-9])@([A-Za-z0-9-]+)", TOKEN.sub(" ", text))
            found += [names[name.lower()] for name in bare if name.lower() in names]
    return list(dict.fromkeys(found))


def block_faults(blocks, most=50):
    if len(blocks) > most:
        yield f"more than {most} blocks"
    yield from _repeats([block["block_id"] for block in blocks if "block_id" in block], "block_id")
    if sum(len(block["text"]) for block in blocks if block["type"] == "markdown") > 12_000:
        yield "more than 12,000 characters of Markdown"
    for block in blocks:
        yield from _length(block.get("block_id", "-"), 255, "block_id")
        if block["type"] == "section":
            yield from _length(block["text"]["text"], 3000, "section")
        elif block["type"] == "actions":
            yield from _button_faults(block["elements"])
        elif block["type"] == "input":
            yield from _length(block["label"]["text"], 2000, "label")
            yield from _input_faults(block["element"])
        elif block["type"] not in ("markdown", "context", "divider", "header"):
            yield f"unknown block {block['type']}"


def view_faults(view):
    yield from _length(view["title"]["text"], 24, "title")
    yield from _length(view.get("submit", {}).get("text", ""), 24, "submit")
    yield from _length(view.get("private_metadata") or "-", 3000, "private_metadata")
    yield from block_faults(view["blocks"], most=100)


def _button_faults(elements):
    yield from _length(elements, 25, "actions block")
    yield from _repeats([element["action_id"] for element in elements], "action_id")
    for element in elements:
        yield from _length(element["text"]["text"], 75, "button label")
        yield from _length(element["action_id"], 255, "action_id")
        yield from _length(element.get("value", "-"), 2000, "button value")


def _input_faults(element):
    if element["type"] == "plain_text_input":
        limit = min(element.get("max_length", 3000), 3000)
        yield from _length(element.get("initial_value", "-"), limit, "initial_value")
        return
    options = element["options"]
    yield from _length(options, 100, "menu")
    if "initial_option" in element and element["initial_option"] not in options:
        yield "an initial_option that is no option"
    for option in options:
        yield from _length(option["text"]["text"], 75, "option label")
        yield from _length(option["value"], 150, "option value")


def _length(value, most, what):
    if not 1 <= len(value) <= most:
        yield f"{what} of length {len(value)}, not 1 to {most}"


def _repeats(ids, what):
    if len(set(ids)) < len(ids):
        yield f"a repeated {what}"


def _show_token(match):
    if match[1][0] in "@#!":
        return match[0]
    return f"[{match[2]}]({match[1]})" if match[2] else match[1]
