"""Finding the answer in a language model's reply."""

import re

_THOUGHT = "(?:think|thinking|thought|reasoning|scratchpad)"
_THOUGHT_MARK = re.compile(
    r"(?=[<\[])"  # Lets the search skip ordinary text quickly.
    rf"(?:(?P<opens><{_THOUGHT}>|\[{_THOUGHT}\]|<\|begin_of_thought\|>|<\|channel\|>analysis)"
    rf"|</{_THOUGHT}>|\[/{_THOUGHT}\]|<\|end_of_thought\|>|<\|channel\|>final)",
    re.IGNORECASE,
)
# An empty box, or the word alone in a sentence, only speaks of how to answer.
_BOX_OPENS = re.compile(r"\\(?:boxed|fbox|framebox)\b(?!\s*\{\s*\}|\s*[a-z,.])\s*")
_TAGGED = re.compile(r"<answer>([^<]{1,200})</answer>", re.IGNORECASE)
_LONGEST_ANSWER = 200
# LaTeX and Markdown that only style a number. \sqrt is not here, since it changes the value.
_STYLING = re.compile(
    r"\\+(?:text)?color\{\w+\}"
    r"|\\+(?:(?:text|math)[a-z]*|mbox|emph|bf|bm|boldsymbol|underline|displaystyle|large|huge"
    r"|left|right|q?quad)(?![a-z])"
    r"|\\+[,;:! #()\[\]]|[{}()\[\]*$`~#]",
    re.IGNORECASE,
)
_PIT = re.compile(r"(?:(?:answer|move|pit|number|n)[\s=:]*)*([0-9]{1,9})\s*\.?", re.IGNORECASE)


def answered_pit(reply: str) -> int | None:
    """The number in the last box outside the model's thinking, if it holds one and no more.

    A number alone between `<answer>` tags counts as a box.
    """
    said = _without_thoughts(str(reply))
    answers = {  # By where each begins.
        box.start(): said[box.end() : box.end() + _LONGEST_ANSWER]
        for box in _BOX_OPENS.finditer(said)
    }
    for tags in _TAGGED.finditer(said):
        if _pit_in(tags[1]) is not None:
            answers[tags.start()] = "{" + tags[1] + "}"
    if not answers:
        return None
    last = answers[max(answers)]
    return _pit_in(_braced(last))


def _pit_in(answer: str) -> int | None:
    found = _PIT.fullmatch(_STYLING.sub(" ", answer).strip())
    return int(found[1]) if found else None


def _without_thoughts(reply: str) -> str:
    """A reply that was cut off in mid-thought has said nothing."""
    said: list[str] = []
    thinking = False
    at = 0
    for mark in _THOUGHT_MARK.finditer(reply):
        if not thinking and mark["opens"]:
            said.append(reply[at : mark.start()])
        elif not thinking:  # The prompt's template opened this thought.
            said.clear()
        thinking = bool(mark["opens"])
        at = mark.end()
    return "" if thinking else " ".join([*said, reply[at:]])


def _braced(text: str) -> str:
    """The group that the text begins with, or nothing if it is not closed."""
    if not text.startswith("{"):
        return ""
    depth = 0
    for at, character in enumerate(text):
        if character == "{":
            depth += 1
        elif character == "}":
            depth -= 1
        if depth == 0:
            return text[1:at]
    return ""
