"""A real GGUF whose replies are known beforehand. Its layers are zero, so each token follows from the last.

Its template repeats the cue that ends a user's turn, and that cue picks the reply.
"""

from dataclasses import replace

import gguf
import numpy as np

from tests.support.synthetic import CHATML, TINY, _tokenizer, write_gguf

BASE = _tokenizer(260)
TEMPLATE = CHATML + (
    "{% set cue = messages[-1]['content'][-4:] %}"
    "{% if add_generation_prompt and cue[:1] == '<' %}{{ cue }}{% endif %}"
)
USER_DEFINED = 4


def cue(number):
    return f"<{number:02}>"


def _padding(number):
    return f"\n({number})"


def spoken(replies, number):
    """What a cue is answered with. Each is a token longer than the last, so a batch ends in order."""
    return replies[number] + "".join(map(_padding, range(number, -1, -1)))


def write_parrot(path, replies=(), otherwise="Hello.", context=2048):
    """`replies` all differ. `otherwise` answers a turn that has no cue."""
    follows = {otherwise: "<|im_end|>"}
    for number, reply in enumerate(replies):
        later = _padding(number - 1) if number else "<|im_end|>"
        follows |= {cue(number): reply, reply: _padding(number), _padding(number): later}
    assert len(follows) == 1 + 3 * len(replies) < TINY.embedding
    tokens = [*BASE["tokenizer.ggml.tokens"], *follows]
    kinds = BASE["tokenizer.ggml.token_type"] + [USER_DEFINED] * len(follows)
    keys = BASE | {"tokenizer.ggml.tokens": tokens, "tokenizer.ggml.token_type": kinds}
    shape = {"layers": 1, "heads": 1, "kv_heads": 1, "ff": 256, "vocabulary": len(tokens)}
    path = write_gguf(path, replace(TINY, **shape, context=context, template=TEMPLATE, keys=keys))

    # One dimension for each token of ours, and the first for all the others.
    reading, writing = np.zeros((2, len(tokens), TINY.embedding), np.float32)
    reading[: -len(follows), 0], writing[tokens.index(otherwise), 0] = 1, 4
    for dimension, (token, successor) in enumerate(follows.items(), 1):
        reading[tokens.index(token), dimension], writing[tokens.index(successor), dimension] = 1, 4
    tensors = {tensor.name: tensor.data for tensor in gguf.GGUFReader(path, "r+").tensors}
    tensors["output_norm.weight"][:] = 1
    for name, weights in (("token_embd.weight", reading), ("output.weight", writing)):
        tensors[name][:] = gguf.quantize(weights, gguf.GGMLQuantizationType.Q8_0)
    return path
