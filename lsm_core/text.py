"""Numbers in sentences and in names."""


def number_text(value: float, digits: int = 3) -> str:
    """With thousands separators, and never as 2.1e+04."""
    return f"{value:,.0f}" if abs(value) >= 10 ** (digits - 1) else f"{value:,.{digits}g}"


def counted(count: float, noun: str, plural: str = "") -> str:
    """Such as "1 factor" and "2,500 classes"."""
    number = number_text(count)
    return f"{number} {noun if number == '1' else plural or noun + 's'}"


def with_verb(count: int, phrase: str) -> str:
    """`phrase` begins with a verb in the plural: "2 lie in the sea", but "1 lies in the sea"."""
    verb, _, rest = phrase.partition(" ")
    singular = {"are": "is", "have": "has", "may": "may"}.get(verb, f"{verb}s")
    return f"{count:,} {singular if count == 1 else verb} {rest}"


def numbered(texts: list[str], pattern: str = "{} ({})") -> list[str]:
    """Each repeat gets a number, so that all differ."""
    found: list[str] = []
    for text in texts:
        choices = (text, *(pattern.format(text, number) for number in range(2, 2 * len(texts) + 2)))
        found.append(next(each for each in choices if each not in found and (each == text or each not in texts)))
    return found
