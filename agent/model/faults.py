"""Says why a call failed. Never in the server's words, which may repeat a key or a customer's."""

import re

import openai

from agent.model.dialect import is_too_long, refusal_in
from knowledge.http_clients import retry_after

# Servers that only resemble OpenAI's send bodies that the client trips over.
FAILURES = (openai.OpenAIError, TimeoutError, ValueError, TypeError, LookupError, AttributeError)
TOO_LONG = (
    "the model's context is too small; give it 16,000 tokens or more "
    "(Ollama: OLLAMA_CONTEXT_LENGTH, vLLM: --max-model-len)"
)
_REMEDIES = {
    401: "the key was refused; check OPENAI_API_KEY",
    402: "the account's credit is used up; check its billing",
    403: "the key may not use this model; check OPENAI_API_KEY and DESKHAND_MODEL",
    404: "no such model or address; check DESKHAND_MODEL, and OPENAI_BASE_URL, which mostly ends "
    "in /v1",
    429: "the rate limit or quota is used up; check the account's limits and billing",
}
# Gemini answers a wrong key with 400, and Anthropic an empty account.
_REMEDIES_BY_WORDS = {
    r"api[ _]key": _REMEDIES[401],
    "credit balance": _REMEDIES[402],
    "content_filter": "the provider's content filter stopped the request",
    r"reasoning[_.]effort": "the model refuses that effort; check DESKHAND_REASONING_EFFORT",
}


def cause(error: Exception) -> str:
    if timed_out(error):
        return "no reply in time; check the server, or raise DESKHAND_MODEL_SECONDS"
    if isinstance(error, openai.APIConnectionError):
        return "the server can't be reached; check OPENAI_BASE_URL and the network"
    if not (status := getattr(error, "status_code", 0)):
        return "the reply is not in OpenAI's format; check OPENAI_BASE_URL"
    if is_too_long(refusal := refusal_in(error)):
        return f"status {status}: {TOO_LONG}"
    named = (remedy for words, remedy in _REMEDIES_BY_WORDS.items() if re.search(words, refusal))
    usual = _REMEDIES.get(status, "check DESKHAND_MODEL and the server's log")
    return f"status {status}: {next(named, usual)}"


def timed_out(error: Exception) -> bool:
    return isinstance(error, TimeoutError | openai.APITimeoutError)


def asked_wait(error: Exception) -> float:
    if not isinstance(error, openai.RateLimitError):
        return 0
    return retry_after(error.response.headers.get("Retry-After"), longest=120)
