"""Run Chat on a random-weight model with a 32k context, and check that the longest items are completed.

    python scripts/check_longest_item.py VOCABULARY.gguf

The model borrows that file's ChatML tokenizer, so that prompts have their real lengths.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import gguf

sys.path.insert(0, str(Path(__file__).parent.parent))

from makobench.store import runs
from makobench.tasks.suite import load_suite
from tests.support.synthetic import TINY, write_gguf

ENDINGS = ("<|im_end|>", "<|endoftext|>")


def write_model(path: Path, vocabulary: Path) -> None:
    fields = gguf.GGUFReader(vocabulary).fields
    keys = {name: field.contents() for name, field in fields.items() if name.startswith("tokenizer.ggml.")}
    size = len(keys["tokenizer.ggml.tokens"])
    write_gguf(path, replace(TINY, vocabulary=size, keys=keys), weights=True)
    # Loud and opposite rows for two tokens that end a turn, or replies would fill the context.
    output = next(t.data for t in gguf.GGUFReader(path, "r+").tensors if t.name == "output.weight")
    kind, tokens = gguf.GGMLQuantizationType.Q8_0, keys["tokenizer.ggml.tokens"]
    row = gguf.dequantize(output[0], kind)
    for token, loudness in zip(ENDINGS, (3, -3), strict=True):
        output[tokens.index(token)] = gguf.quantize(loudness * row, kind)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vocabulary", type=Path)
    vocabulary = parser.parse_args().vocabulary
    with tempfile.TemporaryDirectory() as home:
        os.environ["MAKOBENCH_HOME"] = home
        write_model(model := Path(home, "random-Q8_0.gguf"), vocabulary)
        program = Path(sys.executable).with_name("makobench")
        subprocess.run([program, "run", model, "--suite", "chat", "--despite-probe"], check=True)
        replies = {name: [turn.reply for turn in turns] for name, turns in runs.turns_of(1).items()}

    items = load_suite("chat").items(0)
    stopped = [
        item.id
        for item in items
        if sum(reply["finish"] != "no_room" for reply in replies.get(item.id, [])) != 1 + len(item.turns)
    ]
    tokens, name = max((reply["prompt_tokens"], name) for name in replies for reply in replies[name])
    print(f"{len(items) - len(stopped)} of {len(items)} items were completed.")
    print(f"The longest, {name}, reached {tokens:,} tokens.")
    sys.exit(f"Not completed: {', '.join(stopped)}" if stopped else 0)


if __name__ == "__main__":
    main()
