import asyncio

import pytest

from agent.config import ActionConfig
from agent.tools.toolbox import Toolbox
from bot.desk.actions.calls import call
from bot.desk.actions.doctor import check_actions
from bot.records.tables import Proposal
from tests.fakes.actions import LOSE, STALL, TOKEN, FakeActions
from tests.fakes.proxy import FakeProxy, over_tls

PROPOSAL = Proposal(id="k", action="a", arguments={"account": "x"}, user="U1", decided_by="S1")


def action_at(service):
    return ActionConfig("a", "d", f"{service.url}/act", {"Authorization": f"Bearer {TOKEN}"})


@pytest.mark.parametrize(
    ("fate", "kind", "result"),
    [
        ((200, '{"result": "Sent.", "card": "4242"}'), "done", "Sent."),
        ((201, '{"result": {"code": "A1", "days": 7}}'), "done", "- code: A1\n- days: 7"),
        ((204, None), "done", ""),
        ((200, "<html>"), "unclear", ""),
        ((302, ""), "unclear", ""),
        ((422, '{"result": "No such account."}'), "refused", "No such account."),
        ((403, "Traceback"), "refused", ""),
        ((429, ""), "not sent", ""),
        ((500, '{"result": "Done."}'), "unsure", ""),
        (LOSE, "unsure", ""),
    ],
)
def test_only_a_clear_answer_settles_a_call(fate, kind, result):
    with FakeActions() as service:
        service.script(fate)
        attempt = asyncio.run(call(action_at(service), PROPOSAL, "", None))
    assert (attempt.kind, attempt.result, len(service.calls)) == (kind, result, 1)


def test_a_call_has_a_time_out():
    with FakeActions() as service:
        service.script(STALL)
        action = ActionConfig(**vars(action_at(service)) | {"seconds": 0.2})
        assert asyncio.run(call(action, PROPOSAL, "", None)).kind == "unsure"


def test_a_service_that_is_down_got_nothing_and_doctor_says_so():
    with FakeActions() as service:
        action = action_at(service)
    attempt = asyncio.run(call(action, PROPOSAL, "", None))
    checks = asyncio.run(check_actions(Toolbox([], {}, [action]), has_model=False))
    assert attempt.kind == "not sent" and [check.ok for check in checks] == [False, False]
    assert service.url not in attempt.detail + str(checks)


def test_doctor_tries_the_proxy_of_a_service_that_only_the_proxy_reaches(tmp_path, monkeypatch):
    def checked():
        return asyncio.run(check_actions(Toolbox([], {}, [action]), has_model=True))[0]

    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with FakeActions() as service:
        action = ActionConfig("a", "d", over_tls(f"{service.url}/act"))
        with FakeProxy(tmp_path) as proxy:
            monkeypatch.setenv("https_proxy", proxy.env()["HTTPS_PROXY"])
            up = checked()
        down = checked()
    assert (up.ok, down.ok, service.calls) == (True, False, [])
    assert "HTTPS_PROXY" in str(down) and "proxy-password" not in f"{up}{down}"
