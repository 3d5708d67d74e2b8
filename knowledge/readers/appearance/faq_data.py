"""Fills in the answers that an accordion draws only on a click, from the page's FAQPage data."""

from knowledge.readers.prose import one_line, visible
from knowledge.readers.tree import Element, has_text, linked_data, parse, short_text

_DATA = "//script[@type='application/ld+json'][contains(., 'FAQPage')]"


def fill_in_answers(root: Element) -> None:
    """Puts each answer under its question, if the page shows the question and no answer."""
    answers = _answers(root) if root.xpath(_DATA) else {}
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


def _answers(root: Element) -> dict[str, str]:
    answers = {}
    for thing in linked_data(root):
        match thing:
            case {"name": str(question), "acceptedAnswer": {"text": str(answer)}}:
                answers[one_line(question)] = answer
    return answers
