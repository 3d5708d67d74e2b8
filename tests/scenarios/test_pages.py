"""From the list of gaps to a saved page, on each platform alone."""

import re

import pytest

from tests.fakes.loopback import wait_until
from tests.fakes.openai import HANG, FakeOpenAI, text_of
from tests.scenarios.harness import CHATS, Deskhand
from tests.scenarios.office import DONT_KNOW, Customer, Office, staff_section

pytestmark = pytest.mark.slow

RULE = "Registered charities get 40% off every plan."
PAGE = f"# Charities\n\n## The discount\n\n{RULE} [1]\n\nSchools get 65% off every plan."


def writer(plan, page):
    """A model that knows no answer, and drafts this page."""

    def reply(body):
        task = text_of(body["messages"][0]).split()[1]
        return {"plan": plan, "write": page, "review": "OK"}.get(task, "NOT_FOUND")

    return reply


@pytest.fixture(scope="module", params=CHATS)
def desk(request, tmp_path_factory):
    with CHATS[request.param]() as chat, FakeOpenAI() as model:
        staff_channel, partners = chat.add_channel(), chat.add_channel()
        private = f'[[private]]\npath = "partners"\nchannels = ["{partners}"]\n'
        config = staff_section(staff_channel, [chat]) + private
        bot = Deskhand(tmp_path_factory.mktemp("pages"), chat, model, config=config)
        bot.write_page("partners/deal.md", "# Charity resellers\n\nUse discount code MARIGOLD.")
        with bot:
            office = Office(bot, chat, staff_channel)
            office.model, office.partners = model, partners
            yield office
        assert chat.violations == []


def gap_list(office, words):
    """The list of gaps, and the label of the button for the gap with those words."""
    office.command(office.staff_chat, office.staff_channel, "/deskhand gaps")
    listed = office.wait_card("Top gaps", words)
    [line] = [line for line in listed.text.splitlines() if words in line]
    return listed, f"Draft page {re.search(r'[0-9]+', line)[0]}"


def reply_as_staff(office, customer, question, text):
    office.staff_chat.press(customer.id, customer.ask(question), "Talk to a person").wait_note()
    office.fill_in(office.wait_card("Hand-off", customer.id), "Reply", text=text)


def test_a_gap_becomes_a_page_that_reaches_those_waiting(desk):
    office, chat = desk, desk.staff_chat
    office.model.always = writer("Q: Do charities get a discount?", PAGE)
    office.model.verdict = "VERDICT: NEW"
    first, waiting, partner = (
        Customer(chat),
        Customer(chat, direct=True),
        Customer(chat, desk.partners),
    )
    favoured = Customer(chat)
    name = chat.name_of(first.id)
    reply_as_staff(office, first, "Is there a discount for charities?", f"Hi {name}. {RULE}")
    reply_as_staff(office, partner, "Any discount for charities?", "For you it is half price.")
    reply_as_staff(office, favoured, "Can our charity get a discount?", "You alone pay nothing.")
    handoff = office.wait_card("Hand-off", favoured.id)
    wait_until(lambda: "Save as answer" in handoff.buttons, "the button to save the reply")
    assert "only" in office.fill_in(handoff, "Save as answer", question="Our own deal")
    typed, typed_in_private = "Charities apply by post.", "Charities get a spare licence."
    chat.say(office.staff, first.channel, typed, thread=first.thread)
    chat.say(office.staff, partner.channel, typed_in_private, thread=partner.thread)
    kept = "SELECT 1 FROM suggested_answers WHERE is_typed"
    wait_until(lambda: len(office.query(kept)) == 2, "the typed replies to be weighed")
    assert DONT_KNOW in waiting.ask("Do charities get a discount? I'm ada@lark.example").text
    card, draft_page = office.wait_card("Top gaps", "people"), "Draft page 1"

    office.model.requests.clear()
    assert "only support staff" in chat.press(first.id, card, draft_page).wait_note()
    assert "Drafting" in office.press(card, draft_page).wait_note()
    draft = office.wait_card("Drafted page", "Charities", "fake-model", "1 open point")
    file_name, text = chat.files(office.staff_channel)[-1]
    assert file_name == "charities.md"
    assert f"{RULE}\n" in text and "plan. [OPEN: a number from nowhere: 65" in text
    for kept_out in (name, "ada@lark", "MARIGOLD", "half price", "pay nothing", "spare licence"):
        assert kept_out not in text + office.model.sent()
    assert typed in office.model.sent()
    assert office.query("SELECT * FROM learned WHERE audience = ''") == []

    assert "1 open point" in office.fill_in(draft, "Edit and save", title="Charity discount")
    opened = office.press(draft, "Edit and save")
    assert opened.wait_form()["title"] == "Charity discount"
    assert "for everyone" in chat.submit(opened, text=RULE).wait_note()
    assert "charities" not in office.command(chat, office.staff_channel, "/deskhand gaps")
    offer = office.wait_card("A gap is filled", "3 waiting", RULE)
    assert len(waiting.replies()) == 1

    presses = [office.press(offer, "Send to those waiting") for _ in range(2)]
    assert sorted(press.wait_note()[:9] for press in presses) == ["Sent to 3", "That card"]
    office.settle(chat)
    assert [RULE in reply.text for reply in waiting.replies()] == [False, True]
    assert office.query("SELECT * FROM gap_pages") == []
    office.model.always = None
    wait_until(lambda: RULE in Customer(chat).ask("Do charities get a discount?").text, "the page")


def test_what_was_said_in_a_dm_is_used_only_as_staff_choose(desk):
    office, chat = desk, desk.staff_chat
    rule = "Paper invoices go out on Mondays."
    office.model.always = writer("Q: Are invoices sent on paper?", f"# Paper\n\n{rule} [1]")
    customer = Customer(chat, direct=True)
    asked = "Can you fax paperwork to my lawyer Brannigan?"
    reply_as_staff(office, customer, asked, f"{rule} Yours is free.")
    card, draft_page = gap_list(office, "Brannigan")
    office.model.requests.clear()
    office.press(card, draft_page).wait_note()
    outline = office.wait_card("Drafted page", "every question was asked in private")
    assert office.model.requests == []

    opened = office.press(outline, "Choose what to use")
    assert opened.wait_form()["replies"] == f"{rule} Yours is free."
    assert "Drafting" in chat.submit(opened, topic="Paper invoices", replies=rule).wait_note()
    draft = office.wait_card("Drafted page", "Paper", "fake-model")
    files = str(chat.files(office.staff_channel))
    assert rule in files
    for kept_out in ("Brannigan", "brannigan", "lawyer", "is free"):
        assert kept_out not in files + office.model.sent()

    chat.command(customer.id, customer.channel, "/deskhand forget").wait_note(2)
    wait_until(lambda: "erased" in draft.text, "the draft to go")
    assert rule not in str(chat.files(office.staff_channel))


def test_an_edit_reaches_the_card_of_a_gap_that_has_closed(desk):
    office, chat = desk, desk.staff_chat
    office.model.always = "NOT_FOUND"
    customer = Customer(chat, direct=True)
    reply = customer.ask("Do you ship tape drives to Tromsdalen?")
    card, _ = gap_list(office, "Tromsdalen")
    office.settle(chat)
    office.query("UPDATE turns SET gap_state = 'filled' WHERE author = ?", customer.id)
    chat.edit(customer.said, "Do you ship tape drives?")
    wait_until(lambda: "Tromsdalen" not in card.text, "the card to lose the word")
    assert DONT_KNOW in reply.text


def test_a_page_that_was_being_drafted_is_posted_after_a_kill_and_forget_takes_it(desk):
    office, chat = desk, desk.staff_chat
    office.model.always = writer(HANG, "")
    leaving, staying = Customer(chat), Customer(chat)
    leaving.ask("Does the warranty cover water damage from quokkas?")
    staying.ask("Does the warranty cover water damage?")
    card, draft_page = gap_list(office, "quokkas")
    office.press(card, draft_page).wait_note()
    assert "already" in office.press(card, draft_page).wait_note()
    wait_until(lambda: "Plan the page" in str(office.model.requests[-1]), "the first call")
    office.model.always = 400
    office.bot.restart()

    draft = office.wait_card("Drafted page", "warranty", "only an outline")
    assert (
        "## Does the warranty cover water damage?"
        in office.press(draft, "Edit and save").wait_form()["text"]
    )
    assert "quokkas" not in str(chat.files(office.staff_channel))
    assert len(office.cards("Drafted page", "warranty")) == 1

    chat.command(leaving.id, leaving.channel, "/deskhand forget").wait_note(2)
    wait_until(lambda: "erased" in draft.text and "quokkas" not in card.text, "the cards to change")
    assert "1 person" in card.text and draft_page in card.buttons
    assert not any(b"quokkas" in file.read_bytes() for file in office.bot.data.glob("*.sqlite*"))


def test_another_replica_finishes_the_page_and_posts_it_without_a_file_that_is_refused(
    tmp_path, postgres
):
    with CHATS["slack"]() as chat, FakeOpenAI() as model:
        staff_channel, database = chat.add_channel(), postgres.new_database()
        chat.space.scopes.remove("files:write")
        model.always = writer(HANG, "")
        first, second = (
            Deskhand(
                tmp_path / name,
                chat,
                model,
                config=staff_section(staff_channel, [chat]),
                DATABASE_URL=database,
            )
            for name in ("first", "second")
        )
        office, customer = Office(first, chat, staff_channel), Customer(chat)
        with first:
            customer.ask("Is there a discount for charities?")
            office.press(*gap_list(office, "charities")).wait_note()
            wait_until(lambda: "Plan the page" in str(model.requests[-1]), "the first call")
            model.always = writer("Q: Do charities get a discount?", PAGE)
            second.start()
            try:
                assert office.cards("Drafted page") == []
                first.kill()
                draft = office.wait_card("Drafted page", "fake-model")
                wait_until(lambda: chat.connections() == 1, "the first to be gone")
                assert "for everyone" in office.fill_in(draft, "Edit and save", text=RULE)
                office.press(office.wait_card("1 waiting"), "Send to those waiting").wait_note()
                assert RULE in customer.wait_replies(2)[1].text
                assert chat.files(staff_channel) == []
            finally:
                second.kill()


def test_a_page_saved_for_one_account_is_not_sent_once_its_channel_is_anothers(tmp_path):
    with CHATS["slack"]() as chat, FakeOpenAI() as model:
        staff_channel, asker = chat.add_channel(), Customer(chat)
        config = staff_section(staff_channel, [chat])
        config += f'[[accounts]]\nname = "Acme"\nchannels = ["{asker.channel}"]\n'
        model.always = writer("Q: Do charities get a discount?", PAGE)
        with Deskhand(tmp_path, chat, model, config=config) as bot:
            office = Office(bot, chat, staff_channel)
            asker.ask("Is there a discount for charities?")
            office.press(*gap_list(office, "charities")).wait_note()
            card = office.wait_card("Drafted page")
            office.fill_in(card, "Edit and save", text=RULE, audience=asker.channel)
            offer = office.wait_card("1 waiting")
            (tmp_path / "deskhand.toml").write_text(config.replace("Acme", "Globex"))
            assert "Sent to 0" in office.press(offer, "Send to those waiting").wait_note()
            assert len(asker.replies()) == 1
