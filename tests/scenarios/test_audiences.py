"""Who may see what."""

from tests.fakes.loopback import wait_until
from tests.scenarios.office import DONT_KNOW, REFUND, REFUND_ANSWER, Customer

DISCOUNT = "What is the partner discount for resellers?"


def test_a_private_page_is_searched_only_in_its_channels(office, chat, channels):
    assert "MARIGOLD" in Customer(chat, channels["partners"]).ask(DISCOUNT).text
    office.model.reset()
    partner_in_a_dm = Customer(chat, direct=True)
    for customer in (partner_in_a_dm, Customer(chat), Customer(chat, channels["help"])):
        reply = customer.ask(DISCOUNT)
        assert ("MARIGOLD" in reply.text, "discount.md" in reply.text) == (False, False)
    assert "MARIGOLD" not in office.model.sent()


def test_a_channel_can_be_limited_to_part_of_the_docs_with_no_web(office, chat, channels):
    assert REFUND_ANSWER in Customer(chat, channels["billing"]).ask(REFUND).text
    office.model.always = "NOT_FOUND"
    reply = Customer(chat, channels["billing"]).ask("What is the apt package manager on Linux?")
    assert DONT_KNOW in reply.text
    assert "apt install" not in office.model.sent()
    assert office.search.queries == []


def test_an_answer_saved_in_one_customers_channel_stays_there(shared, office):
    slack, question = shared.chats["slack"], "What is our negotiated uptime guarantee?"
    ours, theirs = slack.add_channel("shared"), slack.add_channel("shared")
    waiting = [Customer(slack, ours), Customer(slack, theirs), Customer(slack, direct=True)]
    office.model.always = "NOT_FOUND"
    for customer in waiting:
        assert DONT_KNOW in customer.ask(question).text
    office.model.reset()

    said = slack.say(office.staff, ours, "Your negotiated uptime guarantee is 99.97 percent.")
    opened = slack.pick(office.staff, said, "Save as answer")
    assert opened.wait_form()["audience"] == ours
    slack.submit(opened, question=question).wait_note()
    card = office.wait_card("A gap is filled", "1 waiting", "99.97")
    office.press(card, "Send to those waiting").wait_note(2)
    wait_until(lambda: len(waiting[0].replies()) == 2, "the follow-up")

    assert "99.97" in Customer(slack, ours).ask(question).text
    office.model.reset()
    Customer(slack, theirs).ask(question)
    office.settle(slack)
    seen_by_others = [post.text for post in slack.posts(theirs) + waiting[2].replies()]
    assert "99.97" not in str(seen_by_others) + office.model.sent()
