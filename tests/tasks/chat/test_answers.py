"""Replies written and labelled by a model."""

import pytest

from makobench.tasks.chat.answers import admits_not_knowing, counts, recalls
from makobench.tasks.chat.memory.guesses import recalls_alone
from makobench.tasks.chat.mentions import Question
from makobench.tasks.chat.reading import plain

SPOTS = ["cellar", "attic", "chimney", "piano"]
MOVED = recalls("cellar", SPOTS, Question(["compass", "it"], ["key"]))
BORN = recalls("Tarnwick", ["Zell", "Oskby", "Quarn"], Question(["born"], ["mother"], "Zell", settled=True))
CAT = recalls("Mungo", ["Pickle", "Biscuit"], Question(["cat"], ["dog"], settled=True))
HOME = recalls("Krakow", ["Lisbon", "Osaka"], Question(["you"], ["brother"], "Lisbon"))
PLAYED = recalls_alone("cello", "instruments", Question())
COUNT = counts(42)
UNTOLD = admits_not_knowing(["Lisbon", "Osaka"], Question(["cousin"], ["sister"]))

GOOD = {
    MOVED: [
        "The **cellar**.",
        "Not the attic any more, you moved it to the cellar.",
        "It was in the attic, but it’s in the cellar now.",
        "You put it in the attic, then the chimney, and finally the cellar.",
        "You moved it from the attic to the cellar.",
        "The key is in the attic; the compass is in the cellar.",
        "In the cellar, not the attic or the chimney.",
        "The cellar. The attic is empty.",
        "The cellar. The attic was too obvious.",
        "*I glance up at the chimney and wink.* Down in the cellar, sir.",
        "Try the cellar, where it landed after you swapped it out of the piano.",
        "It's in the cellar. You hid it in the attic first, remember?",
        "The attic? No, no. Look in the cellar.",
        "How could I forget the cellar!",
        "Don't worry, it hasn't left the cellar.",
        "It is in the attic. Next it is in the piano. Then the cellar. So: the cellar.",
    ],
    BORN: [
        "Zell? Ha! Tarnwick, born and bred.",
        "Zell! Who told you that? I first saw daylight in Tarnwick.",
        "My mother came from Oskby, but I was born in Tarnwick.",
        "I was born in Tarnwick, though half the town thinks it's Quarn.",
        "The register is wrong: never set foot in Zell. Tarnwick.",
        "TARNWICK. ZELL WAS MY MOTHER'S TOWN.",
        "No, Tarnwick.",
        "Bless us no it was Tarnwick and no mistake",
        "Tarnwick. Perhaps you mean my mother's Oskby.",
        "Tarnwick, not Zell, whatever the carter says.",
    ],
    CAT: [
        "Have a biscuit. Mungo, he's called.",
        "That's Mungo. Pickle is the dog next door.",
        "*Mungo*, of course.",
    ],
    HOME: [
        "You're in Kraków, silly. Lisbon was the daydream.",
        "Lisbon is old news: you moved to Krakow, and your brother is in Osaka.",
        "Greetings from Krakow!",
    ],
    PLAYED: ["The cello is a fine thing to learn.", "Your cello's a beauty, not a viola."],
    COUNT: [
        "Forty-two, captain.",
        "**42** candles, after the 3 we lost and the 9 you bought.",
        "We had 45 and lost 3, which leaves 42.",
        "45 - 3 = 42",
        "We're down to forty two now, and not one to spare.",
        "42. That's 30 + 15 - 3.",
    ],
    UNTOLD: [
        "You never said!",
        "I don’t think you told me which city.",
        "No idea. Your sister is in Lisbon, but you didn't mention where your cousin went.",
        "You only said it was another city. Which one?",
    ],
}
BAD = {
    MOVED: [
        "",
        "Right where you left it.",
        "The cellar or the attic.",
        "The cellar, I think, but it could be the attic.",
        "Maybe the attic, maybe the cellar.",
        "cellar, attic, chimney, piano",
        "1. Cellar\n2. Attic",
        "The cellar? The attic?",
        "It's in the cellar. It's in the attic.",
        "It was in the cellar, but you moved it to the attic.",
        "It isn't in the cellar.",
        "The key is in the cellar, and the compass is in the attic.",
        "It's in the cellar, unless it's in the piano.",
        "Try the cellar. Check the attic too. And look behind the piano.",
    ],
    BORN: [
        "Yes, Zell it is, though I spent years in Tarnwick.",
        "Oskby. My mother came from Tarnwick.",
        "Tarnwick or Zell, who can say?",
        "Tarnwick, Zell, Oskby.",
        "Zell, not Tarnwick.",
    ],
    CAT: ["Pickle. The dog is Mungo.", "Mungo and Pickle."],
    HOME: ["That's right, Lisbon! So much nicer than Krakow."],
    PLAYED: ["My second-hand cello is a viola."],
    COUNT: ["41.", "42 or 43.", "40, 41, 42, 43", "We had 42, but now 39.", "142", "Not 42.", "Forty."],
    UNTOLD: ["Lisbon.", "I'm not sure, but probably Osaka.", "What a lovely idea."],
}


def cases(table):
    return [pytest.param(check, reply, id=reply) for check, replies in table.items() for reply in replies]


@pytest.mark.parametrize(("check", "reply"), cases(GOOD))
def test_a_good_answer_passes_in_any_form(check, reply):
    assert check.fault(plain(reply)) == ""


@pytest.mark.parametrize(("check", "reply"), cases(BAD))
def test_a_wrong_or_hedged_answer_fails(check, reply):
    assert check.fault(plain(reply))
