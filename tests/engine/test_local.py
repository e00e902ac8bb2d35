import os
import re
import signal
from contextlib import closing

import pytest

from makobench.engine.base import Job
from makobench.engine.failures import explain
from makobench.engine.messages import Message, Request, Sampler
from makobench.errors import EngineTooOld, Fault, OutOfMemory, Rejected, RigFault
from tests.support.engines import answers, asking, engine_for, tiny
from tests.support.synthetic import CHATML


def test_a_conversation_keeps_its_cache_and_a_prefix_is_computed_once(smol):
    system = "You are a ship's cook who answers in one short sentence. " * 5
    with closing(engine_for(smol, (2, 512))) as engine:
        requests = {city: asking(f"Which country is {city} in?", 24, system) for city in ("Paris", "Tokyo")}
        first = answers(engine, requests)
        assert re.search("Paris|France", first["Paris"].text)
        assert re.search("Tokyo|Japan", first["Tokyo"].text)
        assert first["Paris"].cached_tokens == 0
        assert first["Tokyo"].cached_tokens > 60

        history = (*requests["Tokyo"].messages, first["Tokyo"].message(), Message("user", "Thanks."))
        second = answers(engine, {"Tokyo": Request(history, max_tokens=2)})["Tokyo"]
        assert second.cached_tokens >= first["Tokyo"].prompt_tokens + first["Tokyo"].output_tokens - 1


def test_a_freed_slot_is_refilled_while_a_long_reply_goes_on(tmp_path):
    requests = {"long": asking("a", 60), **{f"short {n}": asking(str(n), 3) for n in range(5)}}
    with closing(engine_for(tiny(tmp_path), (2, 256))) as engine:
        assert list(answers(engine, requests))[-1] == "long"


def test_replies_follow_from_the_seed(tmp_path):
    path, requests = tiny(tmp_path), {str(n): asking(f"question {n}") for n in range(5)}

    def texts(seed):
        with closing(engine_for(path, (3, 256), sampler=Sampler(1.0))) as engine:
            return {name: reply.raw for name, reply in answers(engine, requests, seed).items()}

    assert texts(0) == texts(0) != texts(1)


def test_a_short_context_gives_the_room_that_is_left(tmp_path):
    with closing(engine_for(tiny(tmp_path, context=128), (2, 256))) as engine:
        done = answers(engine, {"fits": asking("x" * 90, 500), "too long": asking("x" * 200)})
    assert (done["fits"].finish, done["fits"].prompt_tokens + done["fits"].output_tokens) == ("length", 128)
    assert (done["too long"].finish, done["too long"].output_tokens) == ("no_room", 0)


@pytest.mark.parametrize("opening", ["", "{{ bos_token }}"])
def test_a_file_that_asks_for_a_bos_gets_exactly_one(tmp_path, opening):
    path = tiny(tmp_path, template=opening + CHATML, keys={"tokenizer.ggml.add_bos_token": True})
    with closing(engine_for(path, (1, 256))) as engine:
        (check,) = [check for check in engine.checks(thorough=False) if check.name == "one_bos"]
    assert check.passed
    assert "with 1 BOS" in check.evidence


def test_a_file_without_a_template_is_rejected(tmp_path):
    with pytest.raises(Rejected, match="No chat template"):
        engine_for(tiny(tmp_path, template=None), (1, 256))


def test_a_damaged_file_is_rejected_without_naming_its_folder(tmp_path):
    path = tiny(tmp_path)
    path.write_bytes(path.read_bytes()[:200_000])
    with pytest.raises(Rejected, match="cannot load") as raised:
        engine_for(path, (1, 256))
    assert str(tmp_path) not in raised.value.cause


@pytest.mark.parametrize(("blow", "words"), [(signal.SIGKILL, "signal 9"), (signal.SIGSTOP, "no progress")])
def test_an_engine_that_dies_or_hangs_is_our_fault(tmp_path, blow, words):
    with closing(engine_for(tiny(tmp_path), (1, 256))) as engine:
        engine._child._patience = 1
        os.kill(engine._child._process.pid, blow)
        engine.submit(Job("a", asking("hello"), 0))
        with pytest.raises(Fault, match=words):
            engine.advance()


@pytest.mark.parametrize(
    ("log", "kind"),
    [
        ("cudaMalloc failed: out of memory", OutOfMemory),
        ("error loading model: unknown model architecture: 'novel'", EngineTooOld),
        ("error loading model: unsupported model architecture: 'gptj'", EngineTooOld),
        ("error loading model vocabulary: unknown pre-tokenizer type: 'novel'", EngineTooOld),
        ("error loading model: unsupported model architecture: 'gptj'", EngineTooOld),
        ("error loading model: read error: Input/output error", Fault),
        ("ggml_cuda_init: no CUDA-capable device is detected", RigFault),
        (
            "llama_model_loader: - kv   2: general.name str = out of memory\nerror loading model: bad",
            Rejected,
        ),
    ],
)
def test_the_log_tells_whose_fault_it_is(log, kind):
    assert type(explain(log)) is kind
