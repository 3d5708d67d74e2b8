"""Each private method of langchain-openai that we override. After an upgrade, look here first."""

from inspect import getsource, signature

import pytest
from langchain_openai.chat_models.base import BaseChatOpenAI

from agent.model.endpoint import Endpoint

OVERRIDDEN = {
    "_get_request_payload": ["self", "input_"],
    "_create_chat_result": ["self", "response", "generation_info"],
}


@pytest.mark.parametrize(("name", "parameters"), OVERRIDDEN.items())
def test_the_library_still_has_and_calls_it(name, parameters):
    assert name in vars(Endpoint)
    theirs = list(signature(getattr(BaseChatOpenAI, name)).parameters)
    assert theirs[: len(parameters)] == parameters
    assert f"self.{name}" in getsource(BaseChatOpenAI._agenerate)
