from dataclasses import replace

from agent.types import Question
from knowledge.scope import Scope
from tests.bot.cli.conftest import write

TERMS = "# Terms\n\nInvoices are sent by post on the first of the month.\n"


async def test_a_quotation_that_may_go_to_others_names_no_private_page(gaps):
    write("docs/acme/terms.md", TERMS)
    gaps.knowledge.sync()
    asked = Question("q", "", "Can I get a refund on an invoice?", Scope(granted=("acme",)))
    assert "acme/terms.md" in (await gaps.agent.answer(asked)).text
    replayed = await gaps.agent.answer(replace(asked, only_if_confident=True))
    assert replayed.outcome == "docs" and "acme" not in replayed.text
