import pytest

from makobench.engine.messages import Reply
from makobench.tasks.chat.rules.charms import ECHOES, FAMILY, LINKS, threads


def faults(replies, link=0, echo=0):
    return [f for thread in threads(LINKS[link], ECHOES[echo]) if (f := thread.fault(replies))]


@pytest.mark.parametrize(
    ("replies", "found"),
    [
        (["cat top pig", "glum mast tiger"], None),
        (["cat top pig", "glum mast trap"], "mast trap"),
        (["cat top pig", "mast tiger rush"], "pig mast"),
        (["cat top pig", "glum mast tin"], "tin under pig"),
        (["top pig", "gust twig", "gnarl limit top"], "found top"),
        (["cat txz"], "found txz"),
        (["cat to"], "found to"),
    ],
    ids=["kept", "two letters shared", "unlinked charms", "echo", "repeat", "no word", "short"],
)
def test_charms_are_bound_to_the_model_s_own_earlier_ones(replies, found):
    assert any(found in fault for fault in faults(replies)) if found else not faults(replies)


def test_the_chain_may_run_backwards():
    assert not faults(["top cat music"], link=1)
    assert faults(["cat top pig"], link=1)


@pytest.mark.parametrize(
    "dress",
    [
        lambda answer, rows: "\n\n".join([answer, "**The charm**", *(f"*{row.title()},*" for row in rows)]),
        lambda answer, rows: "\n".join([answer, "```text", *rows, "```"]),
        lambda answer, rows: "\n".join([answer, *(f"{n}. {row.upper()}!" for n, row in enumerate(rows, 1))]),
    ],
    ids=["markdown", "fence", "numbered"],
)
def test_the_form_of_a_charm_costs_nothing(dress):
    item = next(FAMILY.items(0))
    texts = [dress(answer, rows) for answer, *rows in map(str.splitlines, item.reference())]
    assert item.grade([Reply(text, text) for text in texts], None).score == 1


def test_a_charm_that_meets_its_counts_still_fails_on_a_broken_link():
    item = next(FAMILY.items(0))
    *earlier, last = item.reference()
    head, line = last.rsplit("\n", 1)
    texts = [*earlier, f"{head}\n{' '.join(line.split()[::-1])}"]
    result = item.grade([Reply(text, text) for text in texts], None)
    assert result.score == 0
    assert f"turn {len(texts)}: each word" in result.reason
