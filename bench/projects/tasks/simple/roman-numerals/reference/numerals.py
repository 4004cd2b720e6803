"""Converts to and from Roman numerals."""

VALUES = (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1)
SYMBOLS = dict(zip("M CM D CD C XC L XL X IX V IV I".split(), VALUES))


def to_roman(n: int) -> str:
    if not 1 <= n <= 3999:
        raise ValueError(f"{n} has no Roman numeral")
    text = ""
    for symbol, value in SYMBOLS.items():
        times, n = divmod(n, value)
        text += symbol * times
    return text


def from_roman(text: str) -> int:
    n, rest = 0, text
    for symbol, value in SYMBOLS.items():
        while rest.startswith(symbol):
            n, rest = n + value, rest[len(symbol) :]
    if to_roman(n) != text:
        raise ValueError(f"{text!r} is not a Roman numeral")
    return n
