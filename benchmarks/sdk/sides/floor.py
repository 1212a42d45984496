"""The vendor's SDK in a plain loop, called as its own manual shows: no schemas, hooks, events or metrics."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

from ..rows import MAX_TOKENS, MODEL_IDS, ROWS

SCHEMA = {"type": "object", "properties": {"key": {"type": "string"}}, "required": ["key"]}
NAMED = {"name": "lookup", "description": "Look up a record."}


class Turn:
    """What has come of one reply."""

    def __init__(self):
        self.words = []
        self.call_id = None
        self.arguments = ""


class StainlessSdk:
    """What the SDKs of OpenAI and Anthropic have in common."""

    def first_message(self, prompt):
        return {"role": "user", "content": prompt}

    async def ask_async(self, prompt):
        turn = Turn()
        async for event in await self.send(self.async_client, [self.first_message(prompt)]):
            self.read(event, turn)
        return "".join(turn.words)


class OpenAI(StainlessSdk):
    @cached_property
    def client(self):
        import openai

        return openai.OpenAI()

    @cached_property
    def async_client(self):
        import openai

        return openai.AsyncOpenAI()

    def send(self, client, messages):
        tools = [{"type": "function", "function": {**NAMED, "parameters": SCHEMA}}]
        return client.chat.completions.create(model=MODEL_IDS["openai"], messages=messages, tools=tools, stream=True)

    def read(self, chunk, turn):
        for choice in chunk.choices:
            turn.words.append(choice.delta.content or "")
            for call in choice.delta.tool_calls or ():
                turn.call_id = turn.call_id or call.id
                turn.arguments += call.function.arguments

    def cycle(self, turn, result):
        call = {"id": turn.call_id, "type": "function", "function": {"name": "lookup", "arguments": turn.arguments}}
        return [
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": turn.call_id, "content": result},
        ]


class Anthropic(StainlessSdk):
    @cached_property
    def client(self):
        import anthropic

        return anthropic.Anthropic()

    @cached_property
    def async_client(self):
        import anthropic

        return anthropic.AsyncAnthropic()

    def send(self, client, messages):
        tools = [{**NAMED, "input_schema": SCHEMA}]
        return client.messages.create(
            model=MODEL_IDS["anthropic"], max_tokens=MAX_TOKENS, messages=messages, tools=tools, stream=True
        )

    def read(self, event, turn):
        if event.type == "content_block_start" and event.content_block.type == "tool_use":
            turn.call_id = event.content_block.id
        elif event.type == "content_block_delta" and turn.call_id:
            turn.arguments += event.delta.partial_json
        elif event.type == "content_block_delta":
            turn.words.append(event.delta.text)

    def cycle(self, turn, result):
        call = {"type": "tool_use", "id": turn.call_id, "name": "lookup", "input": json.loads(turn.arguments)}
        answer = {"type": "tool_result", "tool_use_id": turn.call_id, "content": result}
        return [{"role": "assistant", "content": [call]}, {"role": "user", "content": [answer]}]


class Bedrock:
    def __init__(self):
        import boto3

        self.client = boto3.client("bedrock-runtime")
        self.threads = ThreadPoolExecutor(ROWS["streams"].streams)

    def first_message(self, prompt):
        return {"role": "user", "content": [{"text": prompt}]}

    def send(self, client, messages):
        tools = {"tools": [{"toolSpec": {**NAMED, "inputSchema": {"json": SCHEMA}}}]}
        return client.converse_stream(modelId=MODEL_IDS["bedrock"], messages=messages, toolConfig=tools)["stream"]

    def read(self, event, turn):
        if "contentBlockStart" in event:
            turn.call_id = event["contentBlockStart"]["start"]["toolUse"]["toolUseId"]
        elif "contentBlockDelta" in event and turn.call_id:
            turn.arguments += event["contentBlockDelta"]["delta"]["toolUse"]["input"]
        elif "contentBlockDelta" in event:
            turn.words.append(event["contentBlockDelta"]["delta"]["text"])

    def cycle(self, turn, result):
        call = {"toolUse": {"toolUseId": turn.call_id, "name": "lookup", "input": json.loads(turn.arguments)}}
        answer = {"toolResult": {"toolUseId": turn.call_id, "content": [{"text": result}]}}
        return [{"role": "assistant", "content": [call]}, {"role": "user", "content": [answer]}]

    async def ask_async(self, prompt):
        return await asyncio.get_running_loop().run_in_executor(self.threads, ask, (self, None), prompt)


def build_model(vendor):
    return {"bedrock": Bedrock, "openai": OpenAI, "anthropic": Anthropic}[vendor]()


def build_agent(model, function):
    return model, function


def ask(agent, prompt):
    sdk, function = agent
    messages = [sdk.first_message(prompt)]
    while True:
        turn = Turn()
        for event in sdk.send(sdk.client, messages):
            sdk.read(event, turn)
        if not turn.call_id:
            return "".join(turn.words)
        messages += sdk.cycle(turn, function(**json.loads(turn.arguments)))


async def ask_async(agent, prompt):
    sdk, _ = agent
    return await sdk.ask_async(prompt)
