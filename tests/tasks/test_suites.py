import json
from dataclasses import dataclass
from pathlib import Path

import pytest

from makobench.engine.messages import Message, Reply, ToolCall
from makobench.runner.run import prompts_digest
from makobench.tasks.answers import grade_answers, read_answers
from makobench.tasks.item import Grade, ProvedItem
from makobench.tasks.replay import Conversation, grade_replies
from makobench.tasks.suite import Suite, load_suite
from makobench.tasks.verify import verify

# A strong model's replies, written blind through `items` and `grade`, by seed. The scores are model-labelled.
BLIND = sorted((Path(__file__).parent / "data" / "blind-answers").iterdir())


def test_the_version_changes_with_the_prompts():
    """If this fails, raise `version` in suites/main.toml, and record the new pair here."""
    suite = load_suite()
    assert (suite.version, prompts_digest(suite.items(0))[:16]) == ("2", "7da76cf755874273")


def test_two_seeds_share_almost_no_prompts():
    one, other = ({repr((i.messages, i.turns, i.tools)) for i in load_suite().items(seed)} for seed in (0, 1))
    assert len(one & other) < 0.05 * len(one)


def test_the_suite_is_proved_on_the_default_seed(cli):
    proof = cli.json("suite", "verify")
    assert proof["passed"]
    assert proof["mutants"] > 3 * proof["items"] > 1000


def test_no_family_is_broken_by_a_reply_without_text(sandbox):
    endings = [
        Reply("hmm", reasoning="hmm", unfinished_reasoning=True, finish="loop"),
        Reply("hmm", reasoning="hmm", unfinished_reasoning=True, finish="length"),
        Reply("call", calls=(ToolCall("nothing", {}),), finish="loop"),
        Reply("call", malformed=True),
    ]
    for item in {(item.part, item.family): item for item in load_suite().items(0)}.values():
        for reply in endings:
            talk = Conversation(item.script(sandbox), [reply] * 60)
            assert (talk.failure, talk.request) == ("", None), item.id
            assert grade_replies(item, talk.replies, sandbox).score is not None, item.id


@dataclass(kw_only=True)
class Lenient(ProvedItem):
    def grade(self, replies, sandbox):
        return Grade(float("4" in replies[0].text), "")

    def key(self):
        return 4

    def reference(self):
        return ["four"]

    def mutants(self):
        return [["14"]]

    def all_guesses(self):
        return ["1 2 3 4"]


def test_the_proof_exposes_a_bad_grader(monkeypatch):
    item = Lenient(id="x", part="predict", messages=(Message("user", "2 + 2?"),))
    monkeypatch.setattr(Suite, "items", lambda *_: [item])
    proof = verify(load_suite(), 0, None)
    assert not proof.passed
    assert (list(proof.failed_references), proof.surviving_mutants) == (["x"], ["x#0"])
    assert (proof.tricks["all_guesses"], proof.tricks["blank"]) == ({"code": 10}, {"code": 0})


@pytest.mark.parametrize("path", BLIND, ids=lambda path: path.stem)
def test_blind_answers_keep_their_scores(sandbox, path):
    graded = grade_answers(load_suite(), int(path.stem), read_answers(path), sandbox)
    expected = {case["id"]: case["score"] for case in map(json.loads, path.read_text().splitlines())}
    assert {item["id"]: item["score"] for item in graded["items"]} == expected


def test_items_hold_no_key_and_an_unfinished_one_says_what_comes_next(cli, tmp_path):
    item = json.loads(cli("items", "chat").stdout.splitlines()[0])
    assert set(item) == {"id", "part", "family", "tier", "messages", "turns", "tools"}
    answers = tmp_path / "answers.jsonl"
    answers.write_text(json.dumps({"id": item["id"], "reply": "Hello."}) + "\r\n\r\n", encoding="utf-8-sig")
    (graded,) = cli.json("grade", "chat", answers)["items"]
    assert (graded["score"], graded["next"]) == (None, [{"role": "user", "content": item["turns"][0]}])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no answers"),
        ('{"id": "a", "reply": "x"}\n{"id": "b", "reply": ', "line 2"),
        ('{"id": "a", "reply": 4}', "not text"),
        ('{"id": "a", "reply": "x"}\n{"id": "a", "reply": "y"}', "twice"),
        ('{"id": "a", "reply": "x"}', "no item 'a'"),
        ("[" * 100_000, "too deep"),
    ],
    ids=range(6),
)
def test_a_bad_answer_file_is_named(cli, tmp_path, text, words):
    (tmp_path / "answers.jsonl").write_text(text)
    assert words in cli("grade", "chat", tmp_path / "answers.jsonl", code=2).stderr


def test_a_private_seed_gives_other_items_and_shows_only_its_hash(cli, home):
    public = cli("items", "chat").stdout
    told = cli("suite", "seed", "--private").stdout
    seed = (home / "seeds").read_text().strip()
    assert int(seed).bit_length() > 100
    assert seed not in told
    assert cli("items", "chat").stdout != public
    assert not cli.json("suite", "seed", "--public")["private"]
    assert seed in (home / "seeds").read_text()
