import pytest

from agent.suggestions import Pair, Weighed, read_verdict
from knowledge.results import Passage

SAID = Pair(
    "Is it true that vouchers cost $5? My aunt wants one.",
    "Hi! Vouchers are valid for 18 months, see https://shop.example/v. I sent you one.",
)
PAGES = [Passage("docs", "v.md", "Vouchers", "", None, "Vouchers are valid for 12 months.", 1.0)]


def reworded(answer, label="NEW"):
    written = f"**VERDICT:** {label}\n**QUESTION:** How long are vouchers valid?\nANSWER: {answer}"
    return read_verdict(written, SAID, PAGES)


def test_a_verdict_is_read_with_its_rewording_and_its_page():
    pair = Pair("How long are vouchers valid?", "Vouchers are valid for 18 months.")
    assert reworded(pair.answer, "CONTRADICTS [1]") == Weighed(pair, contradicts="Vouchers")
    assert reworded(pair.answer, "CONTRADICTS 7") == Weighed(pair)
    assert read_verdict("VERDICT: KNOWN", SAID, PAGES) == Weighed(SAID, is_known=True)
    assert read_verdict("VERDICT: SKIP", SAID, PAGES) == Weighed(None)
    assert read_verdict("Sure, I can help with that.", SAID, PAGES) is None


def test_a_verdict_is_read_past_the_reasoning_before_it():
    assert read_verdict("<think>VERDICT: NEW?</think>\nVERDICT: SKIP", SAID, PAGES) == Weighed(None)


def test_an_answer_about_a_reasoning_tag_stays_whole():
    said = Pair("How do I set the depth?", "Set the depth under [analysis] in the config file.")
    written = f"VERDICT: NEW\nQUESTION: {said.question}\nANSWER: {said.answer}"
    assert read_verdict(written, said, PAGES) == Weighed(said)


@pytest.mark.parametrize(
    "answer",
    [
        "Vouchers are valid for 12 months.",
        "Vouchers cost $5 and are valid for 18 months.",
        "Vouchers are valid for 18 months, see https://shop.example/gifts.",
        "Vouchers are valid for 18 months at Harrods, see https://shop.example/v.",
        "Vouchers are valid for 18 months, and lost ones get replaced free of charge.",
    ],
)
def test_a_rewording_that_adds_a_fact_is_not_used(answer):
    assert reworded(answer) is None
