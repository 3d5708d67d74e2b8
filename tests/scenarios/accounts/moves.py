"""Who asks, and what the model drafts, in the stories about accounts."""

from tests.fakes.openai import text_of
from tests.scenarios.office import Customer

DAYS = {"Acme": 91, "Globex": 62, "Initech": 47}


def person_at(desk, place):
    return Customer(desk.discord if place == "forum" else desk.slack, desk.places[place])


def drafts(reply):
    """A model that writes this draft, and approves it."""
    return lambda body: "OK" if "<draft>" in text_of(body["messages"][-1]) else reply
