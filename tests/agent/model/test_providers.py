from contextlib import aclosing

import pytest
from langchain_core.messages import HumanMessage

from agent.config import AgentConfig, ModelConfig
from agent.health import check_model
from agent.message.needs import ask_need
from agent.model.budget import Meter, ModelFailed
from agent.model.client import ChatModel
from agent.tools.toolbox import Toolbox
from tests.agent.test_graph import DRAFT, PRO
from tests.fakes import providers
from tests.fakes.openai import Call, Cut, Status

SUM = Call("calculate", {"expression": "3 * 2999"})
TOTAL = "Three months of Pro cost $8997."


def config(server, **fields):
    return ModelConfig("fake", server.key, server.url + server.path, **fields)


async def doctor(server, **fields):
    findings = await check_model(AgentConfig(model=config(server, **fields)), Toolbox((), {}, ()))
    return {subject: (ok, detail) for subject, ok, detail in findings}


async def complete(server, tools=(), **fields):
    async with aclosing(ChatModel(config(server, **fields), "fake")) as model:
        return await model.complete([HumanMessage("Hello")], Meter(30), tools)


@pytest.mark.parametrize("provider", providers.PROVIDERS)
async def test_a_follow_up_with_rounds_of_tools_is_answered(start, provider, caplog):
    with provider() as server:
        ask = await start(config(server))
        server.script(DRAFT, "OK")
        assert (await ask(PRO, "thread")).text.startswith("The Pro plan costs $2,999")
        server.script([Call("calculate", '{"expression": "3 *'), SUM], SUM, TOTAL, "OK")
        answer = await ask("What do three months of Pro cost?", "thread")
    assert (answer.outcome, answer.model_calls) == ("tool", 4) and answer.text.startswith(TOTAL)
    assert "without tools" not in caplog.text
    assert len(server.refused) == len(set(server.refused)), "each lesson is learned once"


@pytest.mark.parametrize("provider", providers.PROVIDERS)
async def test_doctor_makes_a_round_trip(provider):
    with provider() as server:
        found = await doctor(server)
    assert found["Model"] == (True, "fake answers, calls a tool and takes its result.")
    assert found["Model context"] == (True, "A prompt of 6,000 words is read whole.")


async def test_responses_gets_its_reasoning_back_and_commentary_is_no_answer(start, monkeypatch):
    with providers.OpenAI() as server:
        monkeypatch.setattr("agent.model.client.OPENAI_URL", f"{server.url}/v1")
        server.script([SUM] * 6, TOTAL, "OK")
        ask = await start(ModelConfig("fake", server.key, reasoning_effort="low"))
        answer = await ask("What do three months of Pro cost?")
    assert (answer.outcome, answer.model_calls, server.refused) == ("tool", 3, [])
    assert answer.text.startswith(TOTAL) and answer.input_tokens > 0
    assert all(r["store"] is False and r["reasoning"] == {"effort": "low"} for r in server.requests)


async def test_results_reach_a_server_that_takes_none_once_the_tools_are_withdrawn(start):
    with providers.Anthropic() as server:
        server.script(SUM, SUM, SUM, SUM, TOTAL, "OK")
        answer = await (await start(config(server)))("What do three months of Pro cost?")
    assert answer.text.startswith(TOTAL)
    assert "8997" in server.requests[-2]["messages"][-1]["content"]


async def test_gemini_gets_schemas_that_it_knows_and_its_reasoning_is_counted():
    region = {"type": "string", "enum": ["eu"]}
    schema = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "$defs": {"Region": region},
        "type": "object",
        "properties": {"regions": {"type": "array", "items": {"$ref": "#/$defs/Region"}}},
        "additionalProperties": False,
    }
    tools = [
        {"type": "function", "function": {"name": name, "parameters": parameters}}
        for name, parameters in [("status", schema), ("plan", {"type": "object", "properties": {}})]
    ]
    with providers.Gemini() as server:
        completion = await complete(server, tools)
    status, plan = (tool["function"] for tool in server.requests[-1]["tools"])
    assert status["parameters"]["properties"]["regions"]["items"] == region
    assert plan == {"name": "plan"}
    (meter := Meter(1)).count(completion.message)
    assert meter.output_tokens > providers.REASONING_TOKENS


async def test_the_cap_has_the_name_that_ollama_reads():
    with providers.Ollama() as server:
        await complete(server, reasoning_effort="low")
    assert (server.requests[0]["max_tokens"], server.requests[0]["reasoning_effort"]) == (
        4096,
        "low",
    )


async def test_a_reply_that_broke_off_under_status_200_is_a_failure():
    with providers.OpenRouter() as server, pytest.raises(ModelFailed, match="status 502"):
        server.fails_midway = True
        await complete(server)


async def test_a_reply_that_the_content_filter_cut_is_not_used():
    class Filtered(providers.Azure):
        def completion(self, body, reply):
            completion = super().completion(body, "You can. But")
            completion["choices"][0]["finish_reason"] = "content_filter"
            return completion

    with Filtered() as server, pytest.raises(ModelFailed, match="content filter"):
        await complete(server)


@pytest.mark.parametrize(
    "refusal",
    [
        Status(404, "No endpoints found that support tool use."),
        Status(400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser'),
    ],
)
async def test_doctor_says_that_tools_are_refused(model, refusal):
    model.always = lambda body: refusal if "tools" in body else "Hello."
    assert "refuses the tools" in (await doctor(model))["Model"][1]


@pytest.mark.parametrize(
    ("reply", "remedy"),
    [
        (Cut(""), "DESKHAND_REASONING_EFFORT=low"),
        ("<think>Hmm", "holds no answer"),
        (Status(401, "Incorrect API key: test-key"), "check OPENAI_API_KEY"),
        (Status(400, "API key not valid: test-key"), "check OPENAI_API_KEY"),
        (Status(402, "Insufficient credits"), "billing"),
        (Status(400, "Unsupported value: 'reasoning_effort'"), "check DESKHAND_REASONING_EFFORT"),
    ],
)
async def test_doctor_names_the_remedy_and_never_the_key(model, reply, remedy):
    model.always = reply
    ok, detail = (await doctor(model))["Model"]
    assert not ok and remedy in detail and model.key not in detail


async def test_doctor_fails_a_server_that_refuses_a_tools_result(model):
    model.always = lambda body: 400 if body["messages"][-1]["role"] == "tool" else None
    ok, detail = (await doctor(model))["Model"]
    assert not ok and "refuses the result" in detail


@pytest.mark.parametrize("provider", [providers.Ollama, providers.Vllm])
async def test_doctor_finds_a_context_that_is_too_small(provider):
    with provider() as server:
        server.context = 4096
        found = await doctor(server)
    assert found["Model"][0] and not found["Model context"][0]
    assert "OLLAMA_CONTEXT_LENGTH" in found["Model context"][1]


async def test_doctor_names_the_setting_of_the_review_model(model):
    model.always = lambda body: 404 if body["model"] == "small" else None
    ok, detail = (await doctor(model, polish_name="small"))["Review model"]
    assert not ok and "DESKHAND_POLISH_MODEL" in detail


async def test_twelve_questions_a_minute_fit_a_small_quota_on_azure(start):
    with providers.Azure() as server:
        server.reasoning_tokens, server.tokens_a_minute = 100, 65_000
        ask = await start(config(server))
        for number in range(12):
            server.script(DRAFT, "OK")
            assert (await ask(f"{PRO} ({number})")).text.startswith(DRAFT[:20])
        server.script("answer")
        assert (await ask_need(ask.agent.resources.model, PRO, (), {}, False)).label == "answer"
    assert len(server.refused) == 2, "only the two lessons of its dialect"
    assert server.requests[-1]["max_completion_tokens"] < 600


async def test_a_reply_that_outgrows_its_cap_is_asked_for_again_and_later_caps_allow_for_it():
    with providers.OpenAI() as server:
        server.always, meter = "Hello.", Meter(30)
        async with aclosing(ChatModel(config(server), "fake")) as model:
            for server.reasoning_tokens in (0, 2500, 2500):
                assert (await model.complete([HumanMessage("Hi")], meter)).text == "Hello."
    assert meter.calls == 4 and meter.output_tokens > 6000


@pytest.mark.parametrize("name", ["OPENAI_BASE_URL", "OPENAI_API_BASE", "OPENAI_PROXY"])
@pytest.mark.parametrize("value", ["", "http://127.0.0.1:1"])
async def test_the_sdks_own_variables_change_nothing(model, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    monkeypatch.setattr("agent.model.client.OPENAI_URL", f"{model.url}/v1")
    model.script("Hello.")
    async with aclosing(ChatModel(ModelConfig("fake", model.key), "fake")) as client:
        assert (await client.complete([HumanMessage("Hi")], Meter(30))).text == "Hello."
