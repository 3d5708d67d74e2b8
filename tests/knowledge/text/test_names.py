import pytest

from knowledge.text.names import names_in


@pytest.mark.parametrize(
    ("text", "names", "openers"),
    [
        ("Does Pro have SSO? Maybe on iPhone.", {"Pro", "SSO", "iPhone"}, {"Does", "Maybe"}),
        ("Starter has 2 TB, in **Zürich**.", {"Zürich"}, {"Starter"}),
        ("你们支持SAML吗", {"SAML"}, set()),
    ],
)
def test_finds_names_by_their_capitals(text, names, openers):
    assert names_in(text) == names
    assert names_in(text, openers=True) == names | openers
