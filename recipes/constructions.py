"""Turns of phrase that the sentiment teacher gets wrong, as frames with model-written labels.

GoEmotions counts a wish as positive, so the teacher reads "I wish it were better" as praise. And
none of its data reviews products, so it takes "It stopped working" for a plain fact.
"""

import random
import re
from collections.abc import Iterator, Sequence

# Texts that the teacher labelled, and that these frames replace.
MISREAD = re.compile(r"^I wish it were \w+\.$| (could have been|should be more|used to be) \w+\.$")

_THINGS = (
    "it|it|this|this one|this place|this book|the film|the food|this phone|the app|their pizza"
)
_SUBJECTS = "It|It|This|The food|The service|The hotel|The sound|The film|The quality|The fit"
# In a frame, one of the choices in each pair of brackets is drawn.
_NEGATIVE = [
    "[I|We] [really |so |][wanted|tried|had hoped|tried hard] to [like|love|enjoy] {thing}",
    "I wish {thing} [were|was|had been] [more |]{good}",
    "I wish I [could say I |had |][liked|loved|enjoyed] {thing}[ more|]",
    "{Subject} [could|should|might] have been [so much |much |far |][better|more {good}]",
    "{Subject} [used to be|was supposed to be|pretends to be|tries to be] {good}",
    "{Subject} [is not|isn't|wasn't|was not|was never] [very |that |so |exactly |at all |]{good}",
    "{Subject} [is|was] [far from|anything but|hardly|less than|not even] {good}",
    "I [don't|didn't|can't|couldn't|wouldn't] [really |][like|love|enjoy|recommend] {thing}",
    "[It|This one|Mine|The battery|The charger|The zipper|The screen|The motor|The app] "
    "[stopped working|quit|broke|died|fell apart|cracked|leaked|overheated|crashed|wore out] "
    "[after|within|in less than] [a day|two days|a week|a month|one use|three months]",
    "[It|The lid|The button|The remote|The update] [does not|doesn't|didn't|won't|would not] "
    "[work|fit|charge|connect|turn on|last|stay on|work as advertised][ at all| properly|]",
    "[I had to|I will|Had to|We ended up having to] [return it|send it back|get a refund]",
    "[Don't|Do not|Please don't] [waste your money|waste your time|bother|buy this|eat here]",
    "[Save your money|Stay away|Look elsewhere|Never again|Not worth the money|One star]",
    "[I|We] [will never|won't|would not|wouldn't|will not] [come back|go back|return|buy it again]",
    "[We|I] [waited|had to wait] [an hour|forever|45 minutes] for [a table|our food|a reply]",
    "I [expected|was expecting|hoped for] [more|better|something {good}]",
]
_POSITIVE = [
    "{Subject} [is not|isn't|wasn't|was not] [too |that |half |so |]bad[ at all|]",
    "Not [too |half |so |][bad|shabby][ at all|, really| for the price|]",
    "{Subject} [is not|isn't|wasn't|was never|is never] {bad}[ at all|]",
    "{Subject} [could not|couldn't] [be|have been] [better|more {good}]",
    "I [can't|cannot|couldn't] [recommend|praise] {thing} [highly |]enough",
    "I [expected|was ready|wanted] to [hate|dislike] {thing}, but [I loved it|it was {good}]",
    "[I have no|No|Zero] [complaints|problems|issues|regrets][ at all| so far| with {thing}|]",
    "{Subject} [works|fits|runs|cleans|charges|holds up] [perfectly|great|like a charm|well]",
    "[I|We] [will definitely|would|can't wait to|will] [come back|buy it again|order again]",
    "[Well worth|Worth|Definitely worth] [every penny|the money|the price|the wait|a visit]",
    "[I|We] [could not|couldn't] be [happier|more pleased|more satisfied][ with {thing}|]",
    "{Subject} [exceeded|beat|went beyond] [my|our|all] expectations",
    "{Subject} [never|does not|didn't|won't] [disappoint|let me down|fail to impress]",
]
_EACH = 200


def constructed(good: Sequence[str], bad: Sequence[str]) -> Iterator[tuple[str, list[float]]]:
    """Texts with shares of negative, neutral and positive, from adjectives of praise and blame."""
    rng = random.Random(0)
    for frames, shares in ((_NEGATIVE, [0.85, 0.12, 0.03]), (_POSITIVE, [0.04, 0.16, 0.8])):
        for frame in frames * _EACH:
            text = re.sub(r"\[(.*?)\]", lambda found: rng.choice(found[1].split("|")), frame)
            words = {"thing": _THINGS.split("|"), "Subject": _SUBJECTS.split("|")}
            chosen = {
                name: rng.choice(one) for name, one in (words | {"good": good, "bad": bad}).items()
            }
            yield text.format(**chosen) + rng.choice([".", ".", "!", ""]), shares
