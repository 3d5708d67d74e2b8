"""The model leads: it talks, advises and hands off, while code guards the company's facts."""

import re
from contextlib import closing

import pytest

from agent.phrases import Phrases
from agent.types import Question, Remark
from tests.agent.conftest import PAGES, index
from tests.agent.test_graph import DRAFT, PRO
from tests.fakes.openai import Call, text_of

MARK = "*The following is advice, not from our docs:*"
PASTED = "Why does this fail? json.loads('{\"retries\": 3,}')"
DIAGNOSIS = "JSON does not allow a trailing comma, so the parser stops at the last one."
REPLIED = (Remark("a", "user", PRO), Remark("b", "assistant", "It is $2,999 a month."))
CONTACT = "# Contact us\n\nWrite to care@kettle.example at any time.\n"
LONG_PAGES = {f"tea-{n}.md": f"# Tea {n}\n\n" + "Leaves unfurl slowly. " * 90 for n in range(10)}


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Too long to be shown whole."""
    pages = PAGES | LONG_PAGES | {"contact.md": CONTACT}
    with closing(index(tmp_path_factory.mktemp("large"), pages)) as base:
        yield base


@pytest.mark.parametrize(
    ("label", "reaction"), [("SOLVED: ", "solved"), ("SOLVED_ALONE: ", "solved_alone"), ("", "")]
)
async def test_thanks_get_the_models_own_words(start, model, engine, label, reaction):
    model.script(f"{label}¡De nada! Me alegra que ya funcione.", "OK")
    answer = await (await start(model, engine))("¡Muchas gracias! Ya funciona.", earlier=REPLIED)
    assert (answer.outcome, answer.text) == ("chat", "¡De nada! Me alegra que ya funcione.")
    assert (answer.reaction, answer.language, engine.queries) == (reaction, "es", [])


async def test_a_weak_models_courtesy_is_no_reply_to_a_question(start, model):
    model.always = "SOLVED: Happy to help!"
    answer = await (await start(model))(PRO, earlier=REPLIED)
    assert (answer.outcome, answer.reaction) == ("docs", "")


async def test_a_weak_models_courtesy_does_not_spoil_its_answer(start, model):
    model.always = "Happy to help: the Pro plan comes to $2,999 per month."
    assert (await (await start(model))(PRO)).body == model.always


@pytest.mark.parametrize("label", ["ADVICE: ", ""])
async def test_a_diagnosis_is_sent_as_advice_and_never_cached(start, model, label):
    model.script(label + DIAGNOSIS, "OK")
    answer = await (await start(model))(PASTED)
    assert (answer.outcome, answer.text) == ("advice", f"{MARK}\n\n{DIAGNOSIS}")
    assert (answer.model_calls, answer.cache_key) == (2, "")


@pytest.mark.parametrize(
    ("settings", "review"),
    [({}, None), ({}, 500), ({"polish": False}, "OK"), ({"advice": False}, "OK")],
)
async def test_advice_needs_the_setting_and_an_approval(start, model, settings, review):
    model.script(f"ADVICE: {DIAGNOSIS}", review)
    answer = await (await start(model, **settings))(PASTED)
    assert answer.outcome == "unknown" and "comma" not in answer.text


async def test_the_mark_stands_where_the_advice_begins(start, model):
    fix = "Run `kettle proxy --reset` to fix it."
    check = "If it comes back, try `Test-NetConnection app.kettle.example -Port 443`."
    model.script(f"ANSWER: {fix} [1]\nADVICE:\n{check}", "OK")
    answer = await (await start(model))("I get ERR_CONN_42")
    assert (answer.outcome, answer.body) == ("advice", f"{fix}\n\n{MARK}\n\n{check}")
    assert [source.path for source in answer.sources] == ["errors.md"]


async def test_the_review_can_take_a_risky_step_out_of_advice(start, model):
    model.script(f"{DIAGNOSIS} Or switch off validation altogether.", DIAGNOSIS)
    assert (await (await start(model))(PASTED)).text == f"{MARK}\n\n{DIAGNOSIS}"


@pytest.mark.parametrize(
    ("asked", "draft"),
    [
        ("Do students pay less?", "As a rule of thumb, students get the paid plan at a discount."),
        ("Will my price go up?", "ADVICE: Don't worry, your price is locked while you subscribe."),
    ],
)
async def test_a_policy_dressed_as_advice_is_not_sent_though_approved(start, model, asked, draft):
    model.script(draft, "OK")
    assert draft[-20:] not in (await (await start(model))(asked)).text


async def test_earlier_advice_vouches_for_nothing(start, model):
    ask = await start(model)
    model.script(f"ADVICE: {DIAGNOSIS}", "OK", DIAGNOSIS)
    await ask(PASTED, "t")
    assert "comma" not in (await ask("Say that again?", "t")).text


async def test_the_web_is_tried_before_the_models_own_knowledge(start, model, engine):
    engine.results = []
    model.script("NOT_FOUND GENERAL\nADVICE: Steep it briefly, in water below the boil.", "OK")
    answer = await (await start(model, engine))("How should green tea be steeped?")
    assert (answer.outcome, answer.model_calls, len(engine.queries)) == ("advice", 2, 1)


async def test_a_miss_is_told_in_the_customers_language_with_the_contact(start, model):
    said = "Dazu habe ich in unserer Dokumentation leider nichts gefunden."
    model.script(f"NOT_FOUND COMPANY: {said}", "OK")
    answer = await (await start(model, contact="care@kettle.example"))("Wo liegen meine Daten?")
    closing = Phrases().say("contact", "de", contact="care@kettle.example")
    assert (answer.outcome, answer.text) == ("unknown", f"{said}\n\n{closing}")
    assert "I can't" not in closing and "care@kettle.example" in model.sent()


async def test_the_contact_is_found_in_docs_that_are_not_shown_whole(start, model, large):
    ask = await start(model, base=large)
    model.script("NOT_FOUND COMPANY: I couldn't find that. Write to care@kettle.example.", "OK")
    assert (await ask("Are you hiring?")).text.endswith("Write to care@kettle.example.")
    assert "Contact us (`contact.md`)" in (await ask("Are you hiring?", use_model=False)).closing


@pytest.mark.parametrize(("can_hand_off", "outcome"), [(True, "handoff"), (False, "unknown")])
async def test_it_hands_off_only_where_there_is_staff(start, model, can_hand_off, outcome):
    said = "Sorry about the crashes."
    model.script(f"HANDOFF: {said} I have passed this on to our team.", "OK")
    answer = await (await start(model))("It crashes, pass that on", can_hand_off=can_hand_off)
    assert (answer.outcome, answer.hands_off, answer.body) == (outcome, can_hand_off, said)


async def test_a_draft_that_answers_nothing_that_was_asked_is_unknown(start, model):
    model.script("The reset link lasts for 2 hours.", "OK")
    assert (await (await start(model))("Are you hiring in Lisbon?")).outcome == "unknown"


async def test_small_docs_are_shown_whole_and_each_call_begins_alike(start, model):
    ask = await start(model)
    await ask("¿Cuánto cuesta?")
    await ask(PRO)
    prompts = ["".join(map(text_of, request["messages"])) for request in model.requests]
    [beginning] = {prompt.partition("Question: ")[0] for prompt in prompts}
    assert len(prompts) > 2
    assert all(page.strip().splitlines()[-1] in beginning for page in PAGES.values())


async def test_a_search_returns_only_what_is_new(start, model, large):
    searches = [Call("search_docs", {"query": query}) for query in (PRO, "reset my password")]
    model.script(searches, DRAFT)
    await (await start(model, base=large, passages=1))(PRO)
    again, new = (text_of(message) for message in model.requests[1]["messages"][-2:])
    assert again == "Nothing new was found."
    assert "lasts for 2 hours" in new


async def test_the_cited_section_is_the_one_that_was_used(start, model, tmp_path):
    page = (
        "# Plans\n\n## Basic\n\nBasic includes e-mail help.\n\n## Pro\n\nPro includes e-mail help."
    )
    with closing(index(tmp_path, {"plans.md": page})) as base:
        model.script("ANSWER: It includes e-mail help. [2]", "OK")
        answer = await (await start(model, base=base))("Do I get e-mail help?")
    assert [source.heading for source in answer.sources] == ["Pro"]


async def test_new_guidance_is_not_answered_from_the_cache(start, model):
    ask = await start(model)
    await ask(PRO)
    assert (await ask(PRO)).model_calls == 0
    assert (await ask(PRO, guidance=("Mention the trial.",))).model_calls == 2
    assert (await ask(PRO, tone="formal")).model_calls == 2


async def test_a_suggested_reply_loses_what_is_invented(start, model):
    kept = "The Pro plan costs $2,999 a month."
    model.summary = (
        f"SUMMARY: They ask for a price.\nSUGGESTED: {kept} Pay at https://evil.example."
    )
    summary = await (await start(model)).agent.summarise(Question("1", "", PRO))
    assert (summary.text, summary.suggested_reply) == ("They ask for a price.", kept)


@pytest.mark.parametrize("language", "de es fr id it ja ko nl pl pt ru tr zh".split())
def test_each_phrase_is_translated_with_its_values(language):
    phrases = Phrases()
    for name in phrases.catalogue:
        slots = set(re.findall(r"\{(\w+)\}", phrases.catalogue[name]["en"])) - {"weekday"}
        values = {slot: f"<{slot}>" for slot in slots}
        said = phrases.say(name, language, **values)
        assert said != phrases.say(name, "en", weekday="", **values) or len(said) < 20, name
        assert all(value in said for value in values.values()), name


def test_phrases_that_are_no_longer_said_may_still_be_set():
    phrases = Phrases({"goodbye": {"en": "Bye!"}, "acknowledged": {"de": "Gut."}})
    assert phrases.catalogue == Phrases().catalogue


def test_the_operators_phrase_goes_before_a_translation_of_ours():
    phrases = Phrases({"unknown": {"en": "Call us.", "sv": "Ring oss."}})
    assert [phrases.say("unknown", code) for code in ("de", "sv")] == ["Call us.", "Ring oss."]


async def test_advice_gets_no_source_that_the_model_did_not_cite(start, model):
    model.script("ADVICE: Your proxy refused the connection, so check its own log.", "OK")
    answer = await (await start(model))("Why does my proxy refuse this?")
    assert (answer.outcome, answer.sources) == ("advice", ())


@pytest.mark.parametrize(
    ("asked", "draft"),
    [
        ("thanks, very kind", "You're welcome! Use code SAVE25 for 25% off."),
        ("How many devices can I use?", "You can use up to 3 devices."),
        ("What's your postal address?", "Our office is at 42 Harbour Road."),
        ("Is Pro $1,499 a month?", "ANSWER: Yes, Pro is $1,499 a month."),
        ("Who do I mail for sales?", "Write to sales [at] kettle.example."),
    ],
)
async def test_digits_from_another_page_or_the_customer_vouch_for_nothing(
    start, model, asked, draft
):
    model.script(draft, "OK")
    assert draft[-16:] not in (await (await start(model))(asked)).text


async def test_an_answer_may_rest_on_guidance(start, model):
    model.script("Yes, students get 15% off.", "OK")
    answer = await (await start(model))("Any discount?", guidance=("Students get 15% off.",))
    assert (answer.outcome, answer.body) == ("docs", "Yes, students get 15% off.")


@pytest.mark.parametrize(("said", "language"), [("Hola", "es"), ("Guten Tag!", "de"), ("hi", "en")])
async def test_a_greeting_is_answered_in_its_language_with_no_call(start, model, said, language):
    answer = await (await start(model))(said)
    assert (answer.text, model.requests) == (Phrases().say("greeting", language), [])


async def test_a_request_that_staff_will_see_is_not_told_that_nobody_can_come(start):
    ask = await start(None)
    assert (await ask("Is it down?", is_handed_off=True)).closing
    assert not (await ask("Is it down?", is_handed_off=True, has_staff=True)).closing


@pytest.mark.parametrize(
    ("label", "review", "is_partial"),
    [
        ("PARTLY", "OK", True),
        ("PARTLY", f"{DRAFT} I couldn't find whether euros are accepted.", True),
        ("ANSWER", f"PARTLY: {DRAFT} I couldn't find whether euros are accepted.", True),
        ("PARTLY", f"ANSWER: {DRAFT}", False),
    ],
)
async def test_a_partial_answer_gives_the_contact_and_is_not_cached(
    start, model, label, review, is_partial
):
    model.script(f"{label}: {DRAFT} I couldn't find anything about that.", review)
    answer = await (await start(model, contact="care@kettle.example"))(f"{PRO} And in euros?")
    assert answer.outcome == "docs" and answer.body.startswith("The Pro plan costs $2,999")
    assert answer.is_partial == ("care@kettle.example" in answer.text) == is_partial
    assert bool(answer.cache_key) != is_partial == answer.as_json().get("partial", False)


async def test_what_an_earlier_reply_said_cites_no_page_that_only_sounds_like_it(start, model):
    told = "The reset link for dune-pottery was prolonged by 2 hours."
    earlier = (Remark("a", "user", "Please prolong my reset link"), Remark("b", "assistant", told))
    ask = await start(model)
    model.script(f"ANSWER: {told}", "OK")
    answer = await ask("By how much, again?", earlier=earlier)
    assert (answer.body, answer.sources) == (told, ())
    model.script("ANSWER: The reset link lasts for 2 hours.", "OK")
    answer = await ask("How long does a reset link last?", earlier=earlier)
    assert [source.path for source in answer.sources] == ["password.md"]
