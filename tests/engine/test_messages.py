from makobench.engine.messages import Reply, ToolCall

LOOP = "I was born in Zell. " + "The tree is gnarled. " * 30 + "The tr"


def test_the_history_keeps_one_round_of_a_loop():
    assert Reply(LOOP, LOOP, finish="loop").message().content.count("The tree is") == 1
    assert Reply(LOOP, LOOP, finish="loop").message().content.startswith("I was born in Zell. The tree is")


def test_a_loop_of_calls_or_thoughts_has_no_text_to_shorten():
    call = ToolCall("place", {})
    assert Reply(LOOP, calls=(call, call), finish="loop").message().calls == (call, call)
    assert Reply(LOOP, reasoning=LOOP, finish="loop").message().content == ""


def test_other_replies_enter_the_history_whole():
    assert Reply(LOOP, LOOP).message().content == LOOP
    assert Reply("Hi<|user|>", "Hi<|user|>", finish="loop").message().content == "Hi<|user|>"


def test_a_reply_survives_storage():
    reply = Reply("raw", "text", "hmm", (ToolCall("add", {"a": [1]}),), output_tokens=3)
    assert Reply.from_json(reply.to_json()) == reply
