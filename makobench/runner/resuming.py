"""Taking a conversation up from its stored turns."""

import json
from collections.abc import Sequence

from makobench.engine.messages import Reply
from makobench.store import runs
from makobench.store.tables import Turn
from makobench.tasks.item import Script
from makobench.tasks.replay import Conversation


def answers(turn: Turn, conversation: Conversation) -> bool:
    """Whether a stored turn replies to what the script asks now. As JSON, in which a tuple is a list."""
    asked = [message.to_json() for message in conversation.news]
    return json.dumps(asked) == json.dumps(turn.sent)


def resumed(script: Script, turns: Sequence[Turn]) -> Conversation:
    """If the script has changed its course, the replies from there on are dropped, to be asked for again."""
    conversation = Conversation(script)
    for turn in turns:
        if conversation.request is None:
            break
        if not answers(turn, conversation):
            runs.drop_turns_from(turn)
            break
        conversation.receive(Reply.from_json(turn.reply))
    return conversation
