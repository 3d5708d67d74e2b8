from knowledge.text.details import details_in, redact
from knowledge.text.names import people_in


def test_redacts_who_wrote_and_keeps_what_they_ask():
    text = (
        "Hi, I'm Priya Nair (priya@example.com, +44 20 7946 0958). Order AB-48213 from 10.2.3.4"
        " cost $12000 on 2026-03-01 and my password is hunter22. See https://example.com/u/7."
    )
    assert redact(text, details_in(text) | people_in(text)) == (
        "Hi, I'm (…) ((…), (…)). Order (…) from (…)"
        " cost $12000 on 2026-03-01 and my password is (…). See (…)."
    )
