"""Make text from a model, a server or a file safe to show."""

# Ordinary writing needs these, though Python does not call them printable: a line
# break, a tab, no-break and wide spaces, and the joiners of Persian and of emoji.
IN_PROSE = "\n\t\u00a0\u202f\u3000\u200c\u200d"


def printable(text: str, *, keep: str = "") -> str:
    """Give the text with each invisible character spelled out, except those in `keep`.

    Left as it is, such a character could rewrite a terminal's screen or hide words.
    """
    shown = []
    for character in text:
        if character.isprintable() or character in keep:
            shown.append(character)
        else:
            shown.append(character.encode("unicode_escape").decode())
    return "".join(shown)
