import hashlib
from concurrent.futures import ThreadPoolExecutor

from makobench.tasks.code.predict.notebook import Notebook
from makobench.tasks.family import generate

PACKAGE = "makobench.tasks.code.predict"


def test_keys_are_worked_out_late_and_side_by_side(capsys):
    items = generate(PACKAGE, 0)
    assert not any(vars(item).keys() & {"output", "outputs"} for item in items)
    with ThreadPoolExecutor(8) as pool:
        keys = list(pool.map(lambda item: item.key(), items))
    assert keys == [item.key() for item in generate(PACKAGE, 0)]
    assert capsys.readouterr().out == ""


def test_no_output_can_be_copied_from_its_prompt():
    for seed in range(5):
        for item in generate(PACKAGE, seed):
            prompts = "\n".join([item.messages[0].content, *item.turns])
            for output in item.key() if isinstance(item, Notebook) else [item.key()]:
                assert "\n".join(output) not in prompts, item.id
                assert (len(output) == 1) == (item.tier == 1), item.id


def test_the_keys_are_the_same_on_every_python():
    """The digest changes only with a family's revision."""
    keys = [item.key() for item in generate(PACKAGE, 0)]
    assert hashlib.sha256(repr(keys).encode()).hexdigest()[:16] == "d8484c5cb26be99e"
