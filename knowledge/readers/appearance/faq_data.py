"""Fills in the answers that an accordion draws only on a click, from the page's FAQPage data."""

import json
from collections.abc import Iterator
from contextlib import suppress

from knowledge.readers.prose import one_line, visible
from knowledge.readers.tree import Element, has_text, parse, short_text

_DATA = "//script[@type='application/ld+json'][contains(., 'FAQPage')]/text()"


def fill_in_answers(root: Element) -> None:
    """Only under a question that the page shows, and that has no answer there."""
    answers: dict[str, str] = {}
    for script in root.xpath(_DATA):
        with suppress(ValueError, RecursionError):
            answers.update(_answers(json.loads(script, strict=False)))
    for control in root.xpath("//*[self::button or @aria-expanded]") if answers else ():
        question = short_text(control, 300)
        if question not in answers:
            continue
        title = control
        while (outer := title.getparent()) is not None and len(outer) == 1 and outer.tag != "body":
            title = outer
        after = title.getnext()
        if after is None or not has_text(after) or after.xpath(".//*[@aria-expanded]"):
            for body in parse(visible(answers.pop(question))).findall("body"):
                body.tag = "div"
                title.addnext(body)


def _answers(data: object) -> Iterator[tuple[str, str]]:
    match data:
        case {"name": str(question), "acceptedAnswer": {"text": str(answer)}}:
            yield one_line(question), answer
        case dict():
            yield from _answers(list(data.values()))
        case list():
            for item in data:
                yield from _answers(item)
