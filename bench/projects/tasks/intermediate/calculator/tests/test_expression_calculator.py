import pytest
from calculator import CalcError, evaluate

VALUES = {
    "1 + 2*3": 7,
    " (1+2) * 3 ": 9,
    "10-4-3": 3,
    "24/4/2": 3,
    "-7 % 3": 2,
    "2^3^2": 512,
    "-2^2": -4,
    "2^-1": 0.5,
    "2*-+-3": 6,
    ".5 + 1e3 + 2.25": 1002.75,
    "max(1, min(5, 3, 4), 2) + abs(-2) * sqrt(16) + min(1)": 12,
    "rate_2 * e": 12,
}
FAULTS = ["", "1 +", "(1", "1)", "1 2", "2**3", "1 $ 2", "nope", "nope(1)", "max()", "abs(1, 2)", "1/0", "1%0"]


@pytest.mark.parametrize("expression", VALUES)
def test_value(expression):
    value = evaluate(expression, {"rate_2": 3, "e": 4})
    assert isinstance(value, float) and value == pytest.approx(VALUES[expression])


@pytest.mark.parametrize("expression", [*FAULTS, "sqrt(-1)", "(-8)^0.5", "10^1000", "[1][0]"])
def test_fault(expression):
    with pytest.raises(CalcError):
        evaluate(expression)


def test_error_is_a_value_error():
    assert issubclass(CalcError, ValueError)
