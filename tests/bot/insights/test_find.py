from bot.records.tables import Event, Handoff
from tests.bot.desk.turns.test_resolutions import story
from tests.bot.insights.conftest import drawn, listed, on_both_databases, store, words
from tests.bot.insights.month import turn


@on_both_databases
def test_words_are_found_anywhere_in_any_order_and_letter_case(records):
    later = {"thread_key": "merged", "merged_into": "merged", "outcome": ""}
    store(
        records,
        turn(id="scattered", text="My Annual plan: a refund?"),
        turn(id="half", text="A refund?", reply="Uber is no partner, and you can t.ry"),
        turn(id="german", text="ÜBER uns", reply="ПРИВЕТ 退款"),
        turn(id="curly", text="I can’t sign in"),
        turn(id="merged", text="Hello"),
        turn(text="my zebra", **later),
        turn(text="is striped", **later),
        Event(turn_id="curly", kind="said", text="An okapi, which staff corrected"),
    )
    found = {
        "refund annual": "scattered",
        '"REFUND, annual"': "scattered",
        "über": "german",
        "привет 退款 uns": "german",
        "can't": "curly",
        "okapi": "curly",
        "zebra hello": "merged",
        "(ü[\\ zebra": "",
        "zebra refund": "",
    }
    for find, id in found.items():
        assert listed(drawn(records, only="all", find=find)) == id.split(), find


@on_both_databases
def test_a_hand_off_is_found_by_its_reason_and_by_what_was_written_after_it(records):
    added = {"outcome": "", "text": "It is order 7731"}
    parts = {"text": "Refund?"}, {"outcome": "handoff", "text": "Now!"}, added, {"text": "And VAT?"}
    reason = Handoff(id="h", turn_id="s 1", thread_key="s", reason="they threaten to cancel")
    store(records, *story("s", *parts), reason)
    for find in ("7731", "threaten", "now 7731 cancel"):
        document = drawn(records, find=find)
        assert listed(document) == ["s 1"]
        assert "order 7731" in words(document, "a-s 1") and "VAT" not in words(document, "a-s 1")
    assert listed(drawn(records, only="conversations", find="refund 7731")) == ["s 3"]
