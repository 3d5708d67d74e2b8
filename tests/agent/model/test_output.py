import pytest

from agent.model.output import read_draft


@pytest.mark.parametrize(
    "written",
    [
        "NOT_FOUND",
        "**Not found.**",
        "The sources are about billing. NOT_FOUND",
    ],
)
def test_ways_of_saying_not_found(written):
    assert read_draft(written).kind == "not found"


@pytest.mark.parametrize(
    "written",
    [
        "The error 'file not found' means that the path is wrong.",
        "For a deleted project the API answers NOT_FOUND with status 404.",
        "If you can't find the e-mail, look in spam.",
        "Paste this:\n```html\n<p>Hello</p>\n```",
        "Search results do not include archived files.",
        "Use `items[1]` to read it.",
        "Then items[1] is the second one.",
        "Pay by bank transfer.\nReference: your invoice number.",
        "| Pro | Yes | Yes | Yes | Yes | Yes | Yes |",
        "Plans\n==============================\nPro is $1,000,000,000,000.",
    ],
)
def test_answers_that_only_sound_like_it(written):
    draft = read_draft(written)
    assert (draft.kind, draft.text) == ("plain", written)


@pytest.mark.parametrize(
    "written",
    [
        "<think>a\nb</think>\nPro is $29.",
        "hmm, $5?</think>Pro is $29.",
        "Pro is $29.<thinking>never closed",
        "<|channel|>analysis<|message|>hmm<|channel|>final<|message|>Pro is $29.<|end|>",
        "<reply>\n<question>\nHow much is Pro?\n</question>\n<p>Pro is $29.</p>\n</reply>",
        "<attachment>\nERROR 7\n</attachment>\nPro is $29.",
        "Pro is $29.\n<source [2] Care>\nWe will call you.\n<source [3] Gifts>\nMugs are free.",
        "Answer: <draft>Pro is $29 [1][2].</draft>",
        "Pro is $29.\n\nSources:\n- made-up.md\n- [2] other.md",
        "<source Plans>\nPro is $29.\n<source Care>\nWe will call you.\n</source>",
        "Pro is $29.\n\n[1]: https://made-up.example/",
        "Pro is $29. Source: pricing.md",
        "Pro is $29. Sources: [1], [2]",
    ],
)
def test_reasoning_and_markers_are_removed(written):
    assert read_draft(written).text == "Pro is $29."


@pytest.mark.parametrize(
    "written",
    [
        "",
        " \n",
        "<think>hm",
        '{"name": "search_docs"}',
        "[1]",
        "<source [1] Plans>\nQuestion: Can you help?",
    ],
)
def test_replies_that_hold_nothing(written):
    assert read_draft(written).kind == "empty"


def test_the_sources_tell_an_index_from_a_mark():
    assert read_draft("Read items[1].", "items[0] is first").text == "Read items[1]."
    assert read_draft("It is billed by the month[1].").marks == (1,)


@pytest.mark.parametrize(
    ("written", "kind", "subject", "reaction"),
    [
        ("ANSWER: Hello.", "answer", "", ""),
        ("**CLARIFY:** Hello.", "question", "", ""),
        ("SOLVED\nHello.", "chat", "", "solved"),
        ("<label>CHAT</label>\nHello.", "chat", "", ""),
        ("SOLVED_ALONE: Hello.", "chat", "", "solved_alone"),
        ("NOT_SOLVED HANDOFF: Hello.", "handoff", "", "rejected"),
        ("NOT_SOLVED\nNOT_FOUND COMPANY: Hello.", "not found", "company", "rejected"),
        ("<think>Hm.</think>\n[NOT_FOUND GENERAL] Hello.", "not found", "general", ""),
    ],
)
def test_labels_are_read_and_removed(written, kind, subject, reaction):
    draft = read_draft(written)
    assert (draft.kind, draft.subject, draft.reaction) == (kind, subject, reaction)
    assert draft.text == "Hello."


def test_a_second_label_is_not_shown_to_the_customer():
    assert read_draft("ANSWER: Pro is $29.\n\nCLARIFY: Why?").text == "Pro is $29.\n\nWhy?"
