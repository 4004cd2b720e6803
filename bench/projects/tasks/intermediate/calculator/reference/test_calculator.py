import pytest
from calculator import CalcError, evaluate


def test_value_and_fault():
    assert evaluate("max(1, -x) * (2 + 1)^2", {"x": -2}) == 18
    with pytest.raises(CalcError):
        evaluate("1 +")
