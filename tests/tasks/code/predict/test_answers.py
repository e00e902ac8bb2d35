import pytest
from hypothesis import given
from hypothesis import strategies as st

from makobench.engine.messages import Reply
from makobench.tasks.code.predict.item import Prediction

SUM = "x = 14\ny = 23\nprint(x + y)"
WORD = "print('sun' + 'fish')"
LIST = "print([1, 2] + [3])"
LINES = "for i in (1, 2, 1):\n    print(i * 5, -i)"


def grade(program, text, finish="stop"):
    return Prediction(messages=(), program=program).grade([Reply(text, text, finish=finish)], None)


@pytest.mark.parametrize(
    ("program", "text"),
    [
        (SUM, "37"),
        (SUM, "**37**."),
        (SUM, "Output: 37"),
        (SUM, "```37```"),
        (SUM, "```text\n37"),
        (SUM, "The output of this Python program is `37`."),
        (SUM, "It prints 37, because 14 + 23 = 37. The 14 comes from x."),
        (SUM, "The program prints the sum of 14 and 23, which is 37."),
        (SUM, "It prints 14 + 23 = 37."),
        (SUM, "It adds the two numbers and prints thirty-seven."),
        (SUM, "It adds 14 and 23, resulting in 37."),
        (SUM, "37 is what you will see."),
        (SUM, "The final answer is $\\boxed{37}$"),
        (
            SUM,
            f"```python\n{SUM}\n```\nx is 14 and y is 23. So the output will be:\n\n37\n\nHope that helps!",
        ),
        (SUM, "```\nx = 14\ny = 23\n```\nSo we get 37."),
        (SUM, "```\n37\n```\nExplanation:\n1. x is 14.\n2. y is 23.\n3. `print` outputs their sum."),
        (SUM, "```\n36\n```\nWait, that is wrong. The output is 37."),
        (SUM, "```python\nprint(x + y)  # Output: 37\n```"),
        (WORD, "The program prints “sunfish”."),
        (WORD, "The output is sunfish."),
        (WORD, "sunfish\n\nExplanation\nThe two strings are joined."),
        (WORD, "### Output\n```\nsunfish\n```\nThe program prints the result."),
        (WORD, "Output\n```\nsunfish\n```"),
        (WORD, 'It joins "sun" and "fish", so the result is "sunfish".'),
        (WORD, "```\nsunfish\n```\nIt prints `sun` followed by `fish`.\n\nEnjoy"),
        (LIST, "It will print the list [1,2,3]."),
        (LINES, "5 -1\n10 -2\n5 -1"),
        (LINES, "Output: 5 -1\r\n10 −2\r\n5 -1\r\n\r\nThat is all."),
        (LINES, "It prints:\n- `5 -1`\n- `10 -2`\n- `5 -1`"),
        (LINES, "```\n$ python a.py\n5 -1  \n10 -2\n5 -1\n```"),
        (LINES, "```\n5 -1\n10 2\n5 -1\n```\nNo, a slip:\n```python\n5 -1\n10 -2\n5 -1\n```"),
        (LINES, "```\n5 -1\n10 -2\n5 -1\n```\nThe second round prints\n```\n10 -2\n```"),
        (LINES, "```\n5 -1\n10 -2\n5 -1\n```\nTrace:\n```\ni=1 -> 5\ni=2 -> 10\n```"),
        (LINES, "Round one prints\n5 -1\nRound two prints\n10 -2\n\n```\n5 -1\n10 -2\n5 -1\n```"),
        (LINES, "States:\n```\n0 0\n5 -1\n10 -2\n5 -1\n```\nOutput:\n```\n5 -1\n10 -2\n5 -1\n```"),
        (LINES, "```\n5 -1\n10 -2\n5 -1\n```\nThe states:\n```\n0 0\n5 -1\n10 -2\n5 -1\n```"),
        (LINES, "```5 -1  # first round\n10 -2\n5 -1\n```"),
        (LINES, "Round three prints\n5 -1\n\n```\n5 -1\n10 -2\n5 -1\n```"),
    ],
)
def test_a_right_answer_scores_in_any_form(program, text):
    assert grade(program, text).score == 1


@pytest.mark.parametrize(
    ("program", "text"),
    [
        (SUM, ""),
        (SUM, SUM),
        (SUM, "14 + 23"),
        (SUM, "137"),
        (SUM, "37.0"),
        (SUM, "-37"),
        (SUM, "36\n37"),
        (SUM, "The output is 37 or 38."),
        (SUM, "It could be 35, 36, 37."),
        (SUM, "Perhaps 36, perhaps 37"),
        (SUM, "```\n36\n```\nor\n```\n37\n```"),
        (SUM, "```\n36\n```\n```\n37\n```"),
        (SUM, "14 + 23 = 37, so the output is 38."),
        (SUM, "```\n37\n```\nActually, the output is 38."),
        (WORD, "The output is 'Sunfish'."),
        (WORD, "```\nsun fish\n```"),
        (LINES, "5 -1\n5 -1\n10 -2"),
        (LINES, "5 -1\n10 -2"),
        (LINES, "```\n5 -1\n10 -2\n5 -1\nDone\n```"),
        (LINES, "```\n5 -1\n10 -2\n5 -1\n```\nCorrection:\n```\n5 -1\n10 -2\n```"),
    ],
)
def test_a_wrong_or_hedged_answer_scores_nothing(program, text):
    assert grade(program, text).score == 0


def test_a_cut_off_trace_is_not_an_answer():
    assert grade(SUM, "First 14 + 23 = 37 and then", "length").score == 0
    assert grade(SUM, "The output is 37. Here is why, in", "length").score == 1


def test_the_reason_names_the_first_wrong_line():
    assert grade(LINES, "5 -1\n10 2\n5 -1").reason == "line 2 should be `10 -2`, not `10 2`"


@pytest.mark.parametrize("unit", ["[", "9", "`", " ", "*", "a", "output ", "is ", "1\n", "```\n", "# ", "'"])
def test_hostile_text_scores_nothing(unit):
    for program in (SUM, WORD, LIST, LINES):
        assert grade(program, "x " + unit * (60_000 // len(unit)) + " y z").score == 0


@given(st.text())
def test_any_text_can_be_graded(text):
    assert grade(LINES, text).score == 0
