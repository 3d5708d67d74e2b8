from dataclasses import replace

from bot.desk.policy import Account
from tests.bot.insights.conftest import store
from tests.bot.insights.month import turn


async def test_the_account_filter_follows_the_settings_and_outlasts_an_error(serve):
    served = await serve()
    store(served.desk.records, turn(account="Acme", text="Ours"), turn(text="Theirs"))
    policy = served.desk.policy
    policy.become(replace(policy, accounts={"Acme": Account("Acme", reply_minutes=3000)}))

    async def get(url):
        headers = {"Accept": "text/html"}
        return (await served.client.get(url, auth=("", "read-token"), headers=headers)).text

    page = await get("/insights?account=+ACME")
    assert ">50 h<" in page
    for text in (page, await get("/insights.csv?account=acme")):
        assert "Ours" in text and "Theirs" not in text
    assert 'name="account" value="acme"' in await get("/insights?account=acme&since=never")
