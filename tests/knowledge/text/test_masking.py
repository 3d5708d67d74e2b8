import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge.text.masking import MASK, mask_secrets

# Joined here, so that no scanner takes this file for a leak.
RANDOM = "q7Zx2Lm9" + "Vb4Tn8Rk1Wc6Hs3Jd5Yf0PgA"
HEX = "9fceb02d0ae598e95dc9" + "70b74767f19372d61af8"
SECRETS = [
    ("key {} fails", "sk-proj-" + RANDOM),
    ("{}", "sk_live_" + RANDOM.lower()),
    ("use {}.", "xoxb-" + "1234567890-abcdefghij"),
    ("{}", "ghp_" + RANDOM),
    ("id={}", "AKIA" + "ABCDEFGHIJKLMNOP"),
    ("{}", "eyJhbGciOiJIUzI1NiJ9" + ".eyJzdWIiOiIxIn0.c2lnbmF0dXJl"),
    ("Authorization: Bearer {}", "abc123def456"),
    ("postgres://app:{}@db/shop", "s3cret"),
    ("my password is {}, help", "hunter2"),
    ("My password is {}.", "swordfish"),
    ("I changed my password to {} today", "Summer2026!"),
    ("DB_PASSWORD={}", "letmein"),
    ("DB_PASSWORD={}", "S3cr3tRed"),
    ("DB_PASSWORD={}", "sacred"),
    ("password: {}", "butterfly"),
    ("password: {}\r\nuser: ann", "morning"),
    ("the password is {}.", "butterfly"),
    ("here is my token so you can check: {}", HEX),
    ("My API key, if it helps\n```\n{}\n```", HEX),
    ("mailchimp says {} is bad", HEX[:32] + "-us12"),
    ("{}", "glrt-" + RANDOM.lower()),
    ('{{"api_key": {}}}', '"abcd-efgh-ijkl"'),
    ("https://x.example/?token={}", "a1b2c3d4e5"),
    ("我的密码是{}，登录不了", "abc12345"),
    ("here: {}", RANDOM),
    ("card {} exp 12/29", "4242 4242 4242 4242"),
    ("卡号{}。", "4111111111111111"),
    ("amex {}", "3782-822463-10005"),
    (
        "{}\nWhy?",
        "-----BEGIN RSA PRIVATE" + f" KEY-----\n{RANDOM}\nabc=\n-----END RSA PRIVATE KEY-----",
    ),
]
HARMLESS = [
    "My password is wrong and the token is expired.",
    "How do I reset my password? The password is not accepted.",
    "The PIN is numeric.",
    "The password is alphanumeric, and my old password was rejected.",
    f"My token stopped working after this commit: {HEX}",
    f"The token fails, request id: {HEX}",
    "def login(password: str): ...",
    "Forgot password: how do I get a new one?",
    "Set API_KEY=<your key> or token: ${TOKEN}",
    "Order 1234567890123456 at 1766227200000, tracking 4242424242424241",
    "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
    "request 3F2504E0-4F89-11d3-9A0C-0305E82C3301",
    "AbstractSingletonProxyFactoryBean2Impl404Handler failed, see task-queue-worker-settings",
    "Unexpected token: identifier. max_tokens=4096",
]


@pytest.mark.parametrize(("message", "secret"), SECRETS)
def test_a_secret_is_hidden_and_the_rest_kept(message, secret):
    assert mask_secrets(message.format(secret)) == message.format(MASK)


@pytest.mark.parametrize("message", HARMLESS)
def test_ordinary_text_is_left_alone(message):
    assert mask_secrets(message) == message


PIECES = [*(m.format(s) for m, s in SECRETS), *HARMLESS, MASK, " ", "\n", "password", ":", "'"]


@given(st.lists(st.sampled_from(PIECES), max_size=6).map("".join))
def test_masking_twice_changes_nothing(text):
    assert mask_secrets(mask_secrets(text)) == mask_secrets(text)


@pytest.mark.parametrize(
    "piece", ["a", "1 ", "sk-", "pin ", "://a:", "eyJ", "password:<", "a1.", "token "]
)
def test_a_long_repetitive_paste_does_not_stall_it(piece):
    assert mask_secrets(piece * 20_000 + " card 4242424242424242").endswith(MASK)
