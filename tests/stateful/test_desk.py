"""The quick part. `python -m tests.stateful` plays as many stories as you like."""

import pytest

from tests.stateful.machine import Run
from tests.stateful.moves import customers, editors, operator, problems, staff
from tests.stateful.rules import RULES

# Chains that are too long for so few steps to come upon by chance.
WANTED = (
    editors.search_over_mcp,
    customers.open_the_pane,
    customers.report,
    problems.send_workaround,
    problems.file_issue,
    problems.finish_issue,
    customers.member_asks_for_terms,
    problems.tell_them_it_is_done,
    customers.ask_for_an_action,
    staff.approve,
    customers.write_to_another_account,
    operator.hand_over_a_channel,
)


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_random_stories_break_no_rule(tmp_path):
    run = Run(tmp_path, seed=1, stories=2, steps=55, wanted=list(WANTED)).play()
    print(run.totals())
    assert not run.reports, "\n\n".join(run.reports)
    assert {check.partition(":")[0] for check in run.checks} == {rule.__name__ for rule in RULES}
    assert run.checks["no_account_is_shown_to_another: account's page in a post to an account"]
