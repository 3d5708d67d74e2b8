"""The questions are model-written."""

from sqlalchemy import delete

from bot.records.tables import Turn

SSO = [
    "Do you support SSO?",
    "Is single sign-on available?",
    "Can we log in with SAML?",
    "How do I set up SAML SSO with Okta?",
    "Does the Business plan include single sign-on?",
    "we need sso for our company, is that possible",
]
OTHERS = [
    "What does error 404 mean?",
    "What does error 500 mean?",
    "Is there a data centre in Germany?",
    "Is there a data centre in Australia?",
    "Do you support PayPal?",
    "Can we log in with a fingerprint?",
]


async def test_one_subject_under_three_names_is_one_gap_in_any_order(gaps):
    for order in (SSO + OTHERS, OTHERS + SSO[::-1], OTHERS[:3] + SSO[2:] + OTHERS[3:] + SSO[:2]):
        await gaps.records.write(lambda session: session.execute(delete(Turn)))
        for question in order:
            await gaps.ask(question)
        most_asked, *rest = await gaps.open()
        assert sorted(most_asked) == sorted(SSO)
        assert sorted(rest) == sorted([question] for question in OTHERS)


async def test_what_staff_ask_in_their_channel_is_no_gap(gaps):
    await gaps.ask("Does it run on a Synology NAS?", channel="CSTAFF")
    await gaps.ask("Can we sign in with Okta?")
    assert await gaps.open() == [["Can we sign in with Okta?"]]
