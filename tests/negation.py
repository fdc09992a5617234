"""Negation and contrast as kinds: each frame with each word. 1 is positive. No model trains on these,
and none of these words is among those that training phrases are composed of.
"""

from itertools import product

WORDS = (
    "boring terrible dull awful disappointing stupid weak predictable".split(),
    "funny great enjoyable interesting convincing memorable original entertaining".split(),
)
CASES = {
    "Negated praise": [
        (frame.format(word), 0)
        for frame, word in product(
            ["not {}", "It isn't {}.", "The film was never {}.", "Not very {}, I'm afraid."], WORDS[1]
        )
    ],
    "Negated blame": [
        (frame.format(word), 1)
        for frame, word in product(
            ["not {} at all", "It is never {}.", "Not {} in the least.", "The film was not {} at all."],
            WORDS[0],
        )
    ],
    "Contrast": [
        (frame.format(first, last), label)
        for frame in [
            "{}, but {}",
            "The start is {}, but the film as a whole is {}.",
            "Although it looks {}, it is {}.",
        ]
        for label in (0, 1)
        for first, last in zip(WORDS[1 - label], WORDS[label], strict=True)
    ],
}
