from types import SimpleNamespace

from bot.desk.alerts import Alerts
from bot.desk.policy import Policy


async def test_refused_tools_are_reported_once_and_a_restart_does_not_end_the_alert(
    records, caplog
):
    async def watch(*refusals):
        caplog.clear()
        alerts = Alerts(records, Policy(), agent := SimpleNamespace(model_down=False))
        for agent.model_refuses_tools in refusals:
            await alerts.watch()
        return [line.partition(".")[0] for line in caplog.messages]

    assert await watch(None, False, True, True) == ["The model refuses tools"]
    assert await watch(None, True) == []
    assert await watch(None, False) == ["The model takes tools again"]
