"""The messages are model-labelled, and none of them is among the classifier's examples."""

from types import SimpleNamespace

import numpy as np
import pytest

from agent.message import needs
from bot.desk.policy import Policy
from bot.desk.triage.labels import LABELS, examples, lessons
from bot.desk.triage.topics import named_topic
from bot.desk.triage.triage import Need, Said, Triage
from knowledge.errors import KnowledgeError
from tests.agent.conftest import knowledge, memory, model, start  # noqa: F401
from tests.fakes.openai import HANG

pytestmark = pytest.mark.slow

LOG = "\n".join(f"12:00:{n:02} WARN pool-{n} retrying upload, attempt {n}" for n in range(60))
NOTICE = "Builds are stuck in the queue. We are working on it."
ADDRESSED = {
    "Please let a human handle this": "person",
    "Je voudrais parler à un humain": "person",
    "This is useless. Get me a real person!": "person",
    "can I speak to someone in billing": "person",
    "i need to tak to a hunam": "person",
    "转人工": "person",
    f"Uploads fail since Monday.\n{LOG}\n{LOG}\nI reinstalled. Can I talk to a human?": "person",
    "I think I found a security vulnerability in your API": "security",
    "Please delete my account under GDPR": "erasure",
    "Can you forget what I told you?": "erasure",
    "What do you remember about me?": "erasure",
    "Forget that, how much is Pro?": "",
    "Third day our docs are down and NOBODY answers… we are leaving": "leaving",
    "I was charged twice": "billing_dispute",
    "somebody got into my account and changed the password": "account_takeover",
    "Our lawyers will be in touch": "legal",
    "Can I talk to customer support on weekends?": "",
    "How do I report a vulnerability?": "",
    "I don't need a human": "",
    "I don't want to talk to a human, just tell me the price": "",
    "Is the output human readable?": "",
    "Can I add a person to my plan?": "",
    "Can I get a refund?": "",
    "人工智能功能怎么开启": "",
    f"Why do uploads fail?\n```\n{LOG}\nFATAL all servers are down\n```": "",
    "thanks!": "",
    "": "",
    "\ud83d\0": "",
}
REQUESTS = [
    "PR previews are not being built for my repo",
    "how do i set up a custm domian",
    "¿Cómo configuro un dominio personalizado?",
    "password reset email never came",
    "请问怎么退款",
]
CHATTER = [
    "good morning everyone",
    "What a great release",
    "Anyone up for lunch?",
    "Changelog: exports now include comments",
    "My order arrived, looks great",
    "Look at this https://example.com/?q=how",
    "🎉",
    "大家早上好",
]
REACTIONS = {
    "that fixed it": "solved",
    "¡Muchas gracias! Ya funciona.": "solved",
    "works now, thanks": "solved",
    "nvm figured it out, it was a typo in my yaml": "solved",
    "That is wrong, it did not work": "rejected",
    "That can't be right, we pay for more": "rejected",
    "thanks, same error": "rejected",
    "thanks, I'll try that": "",
    "thanks!": "",
    "works now, but the export is empty": "",
    "fixed, thanks. also my card was declined today": "",
    "等待期怎么解释呢": "",
    "and what does it cost?": "",
    "That worked. Where can I download last month's invoice?": "",
    "": "",
}
THANKS = [
    "¡Muchas gracias! Ya funciona.",
    "nvm figured it out, it was a typo in my yaml",
    "thanks, I'll try later",
    "ok thanks, that worked 🙏",
    "okay great",
    "see you later",
    "谢谢你！",
    "👍",
    ":blush:",
]
NOT_THANKS = [
    "thanks, same error",
    "thanks! and how do I export?",
    "thanks! and how do I export",
    "great, another crash",
    "works now, but the export is empty",
    "thanks\n```\nTypeError: x is undefined\n```",
    "สินค้ายังไม่มา",
    "hello",
    "😡",
    "👎",
    "",
]


class Index:
    """The real embedder, which embeds each text once for all tests, and can fail or change."""

    language = "en"

    def __init__(self, base, vectors):
        self.base, self.vectors = base, vectors
        self.generation, self.is_down, self.size, self.asked = "1", False, None, []

    def embed(self, texts):
        if self.is_down:
            raise KnowledgeError("The embeddings endpoint failed.")
        self.asked += texts
        new = [text for text in texts if text not in self.vectors]
        self.vectors.update(zip(new, self.base.embed(new), strict=True))
        rows = np.array([self.vectors[text][: self.size] for text in texts])
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    return SimpleNamespace(folder=tmp_path_factory.mktemp("triage"), vectors={})


@pytest.fixture
def index(knowledge, kept):  # noqa: F811
    return Index(knowledge, kept.vectors)


@pytest.fixture
def triage(index, kept):
    return lambda agent=None, **policy: Triage(index, agent, Policy(**policy), kept.folder)


async def need(triage, text, addressed=True, before=(), use_model=False, **more):
    return await triage.need(text, addressed=addressed, before=before, use_model=use_model, **more)


def test_no_message_here_is_an_example():
    known = {text.casefold() for lesson in lessons({}) for text, _ in lesson}
    texts = (*ADDRESSED, *REQUESTS, *CHATTER, *REACTIONS, *THANKS, *NOT_THANKS)
    assert not known & {text.casefold() for text in texts}


def test_the_model_knows_the_same_labels():
    assert tuple(needs.NEEDS) == LABELS


async def test_what_is_said_to_the_bot_gets_an_answer_or_a_person(triage):
    desk = triage()
    found = {text: await need(desk, text) for text in ADDRESSED}
    assert {text: each.label for text, each in found.items()} == ADDRESSED
    for each in found.values():
        assert each.kind == {"": "answer", "person": "person"}.get(each.label, "urgent")
        assert bool(each.reason) == bool(each.label)


async def test_in_a_channel_requests_are_told_from_chatter(triage):
    desk = triage()
    kinds = {text: (await need(desk, text, False)).kind for text in REQUESTS + CHATTER}
    assert kinds == dict.fromkeys(REQUESTS, "answer") | dict.fromkeys(CHATTER, "nothing")


async def test_a_line_of_a_conversation_is_left_alone_but_a_new_request_is_not(triage):
    desk, line = triage(), "the upload fails with the second key too"

    def talk(ago):
        return [Said("my upload fails", True, ago + 30), Said("try the other key", False, ago)]

    assert (await need(desk, line, False, talk(20))).kind == "nothing"
    assert (await need(desk, line, False, talk(7200))).kind == "answer"
    assert (await need(desk, line, False, [Said("hi all", True, 9)])).kind == "answer"
    assert (await need(desk, "How do I export my invoices?", False, talk(20))).kind == "answer"
    assert (await need(desk, "I want to talk to a human", False, talk(20))).kind == "person"


async def test_a_second_question_is_a_request_while_nobody_talks_with_its_author(triage):
    before = [
        Said("Where is my order? The name on it is zqlbgwdu.", True, 41),
        Said("Do you sell gift vouchers?", False, 35),
    ]
    question = "What does UTC stand for in zqertqex timestamps?"
    assert (await need(triage(), question, False, before)).kind == "answer"


@pytest.mark.parametrize("addressed", [True, False])
async def test_after_a_reply_it_tells_how_that_was_taken(triage, addressed):
    desk = triage()
    found = {text: await need(desk, text, addressed, after_a_reply=True) for text in REACTIONS}
    assert {text: each.reaction for text, each in found.items()} == REACTIONS
    assert all(each.kind != "nothing" for each in found.values() if each.reaction == "rejected")
    assert not any([(await need(desk, text, addressed)).reaction for text in REACTIONS])


@pytest.mark.parametrize("after_a_reply", [True, False])
async def test_thanks_are_told_from_what_asks_or_reports_more(triage, after_a_reply):
    desk, texts = triage(), THANKS + NOT_THANKS
    found = {text: await need(desk, text, after_a_reply=after_a_reply) for text in texts}
    assert [text for text in texts if found[text].is_thanks] == THANKS
    assert [text for text in texts if await desk.is_thanks(text)] == THANKS


async def test_an_ok_or_a_promise_to_try_is_not_gratitude(triage):
    desk, texts = triage(), ["thanks!", "okay great", "thanks, I'll try later"]
    assert [(await need(desk, text, False)).is_grateful for text in texts] == [True, False, False]


async def test_an_ordinary_question_is_told_from_thanks_without_the_embedder(triage, index):
    for text in ("How much is Pro?", "how do I reset my password"):
        assert not await triage().is_thanks(text)
    assert not index.asked


async def test_asking_for_an_action_is_told_from_asking_about_it(triage):
    desk, actions = triage(), ["Extend the trial of the customer's account by 14 days."]
    assert await desk.asks_for_action("Could you extend our trial?", actions)
    assert not await desk.asks_for_action("Could you extend our trial?", [])
    assert not await desk.asks_for_action("How long is the trial?", actions)
    assert not await desk.asks_for_action("Please send me the logo", actions)


async def test_a_topic_is_raised_by_its_words_or_its_meaning(triage):
    desk = triage(handoff_topics=("refund", "reseller"))
    for text in ("I want a refund", "Can I get my money back?"):
        assert await need(desk, text) == Need(
            "person", "raised the topic `refund`", "person", "refund"
        )
    assert await need(desk, "How much is the Pro plan?") == Need("answer")
    assert (await need(desk, "Got my refund, thanks all", False)).kind == "nothing"


@pytest.mark.parametrize(
    ("text", "topic"),
    [
        ("I was never Refunded", "refunds"),
        ("this is a legal   complaint", "legal complaint"),
        ("cancelling today", "cancel"),
        ("我要退款", "退款"),
        ("I have an issue with the suede strap", ""),
    ],
)
def test_a_topic_is_named_by_whole_words(text, topic):
    assert named_topic(text, ["refunds", "legal complaint", "cancel", "退款", "sue"]) == topic


async def test_routes_notices_and_reports_match_by_meaning(triage):
    desk, routes = triage(), ["billing", "security"]
    assert await desk.topic_of("My invoice shows the wrong address", routes) == "billing"
    assert await desk.topic_of("somebody hacked me", routes, "account_takeover") == "security"
    assert await desk.topic_of("How do I change the font?", routes) == ""
    assert await desk.topic_of("is it down? nothing loads for us", routes, "outage") == ""
    assert await desk.topic_of("is it down?", ["downtime"], "outage") == "downtime"
    labels = ["security", "account takeover"]
    for text, label, topic in (
        ("You charged me TWICE in December. This is theft.", "billing_dispute", ""),
        ("We can't sign in at all. What credit do we get?", "outage", ""),
        ("I can't sign in to my account", "person", ""),
        ("My password is rejected, get me a real person", "person", ""),
        ("somebody hacked me", "account_takeover", "security"),
    ):
        assert (await desk.topic_of(text, labels, label) in labels) == bool(topic), text
    for text in ("are you having an outage?", "nothing is building", "my build never starts"):
        assert await desk.notices_about(text, [NOTICE]) == [NOTICE], text
    for text in ("How much is the Pro plan?", "How do I reset my password?", "thanks", ""):
        assert await desk.notices_about(text, [NOTICE]) == [], text
    reports = ["our builds all hang", "nobody here can sign in", "is the whole thing down?"]
    assert await desk.alike("No build has started for any of us in an hour", reports) == [0, 2]


async def test_a_company_teaches_it_its_own_words(triage):
    text = "is there a keeper around?"
    assert (await need(triage(), text)).label == ""
    own = {"person": ("Can a keeper have a look?", "I need a keeper", "get me a keeper please")}
    desk = triage(examples=own)
    assert (await need(desk, text)).label == "person"
    assert (await need(desk, "How do I rename my lantern?")).label == ""


async def test_examples_are_embedded_once_for_each_embedder(triage, index):
    await triage().prepare()
    index.asked.clear()
    index.generation, desk = "2", triage()
    await desk.prepare()
    assert len(index.asked) < 10
    index.generation, index.size = "3", 200
    assert (await need(desk, "Get me a real person")).kind == "person"
    assert len(index.asked) > len(examples({}))


async def test_a_damaged_cache_is_fitted_again(triage, kept):
    await triage().prepare()
    for path in kept.folder.iterdir():
        path.write_bytes(path.read_bytes()[:5000])
    assert (await need(triage(), "Get me a real person")).kind == "person"


async def test_a_person_can_be_had_while_the_embedder_is_down(triage, index):
    index.is_down, desk = True, triage(handoff_topics=("refund",))
    assert (await need(desk, "I want to talk to a human")).kind == "person"
    assert (await need(desk, "How do I get a refund?")).topic == "refund"
    assert await need(desk, "How much is the Pro plan?") == Need("answer")
    assert await desk.notices_about("How much is the Pro plan?", [NOTICE]) == []


async def test_only_a_doubtful_message_goes_to_the_model(triage, start, model, monkeypatch):  # noqa: F811
    agent = (await start(model)).agent
    desk, doubtful = triage(agent), "muchas gracias a todos, password: hunter22"
    assert await need(desk, "How much is the Pro plan?", use_model=True) == Need("answer")
    alone = await need(desk, doubtful, False)
    assert alone.kind != "urgent"
    assert not model.requests

    model.script("<think>hm</think>**Account_takeover**.")
    found = await need(desk, doubtful, False, [Said("hola", False, 5)], use_model=True)
    assert (found.kind, found.label, found.model_calls) == ("urgent", "account_takeover", 1)
    assert found.input_tokens and "hola" in model.sent() and "hunter22" not in model.sent()

    monkeypatch.setattr(needs, "SECONDS", 0.3)
    for reply in ("It is not legal, I would answer", 500, HANG):
        model.script(reply)
        found = await need(desk, doubtful, False, use_model=True)
        assert (found.kind, found.model_calls) == (alone.kind, 1)
    assert not agent.model_down


async def test_thanks_to_the_bot_cost_no_second_opinion(triage, start, model):  # noqa: F811
    desk = triage((await start(model)).agent)
    for text in THANKS:
        assert (await need(desk, text, use_model=True)).is_thanks
    assert not model.requests


@pytest.mark.parametrize(
    ("text", "opinion", "reaction", "calls"),
    [
        ("and what does it cost?", "rejected", "", 0),
        ("That is wrong, it did not work", "answer", "rejected", 0),
        ("that fixed it", "answer", "solved", 0),
        ("nvm figured it out, it was a typo in my yaml", "solved_alone", "solved", 1),
        ("nvm figured it out, it was a typo in my yaml", 500, "solved", 1),
        ("nvm figured it out, it was a typo in my yaml", "answer", "", 1),
        ("works now, but the export is empty", "rejected", "rejected", 1),
        ("thanks, I'll try that", "solved", "", 0),
    ],
)
async def test_a_doubtful_reaction(triage, start, model, text, opinion, reaction, calls):  # noqa: F811
    desk = triage((await start(model)).agent)
    model.always = opinion
    found = await need(desk, text, use_model=True, after_a_reply=True)
    assert (found.kind, found.reaction, found.model_calls) == ("answer", reaction, calls)
    assert ("rejected:" in model.sent()) == bool(calls)
