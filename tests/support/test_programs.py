import pytest

from tests.support.programs import program, shared


@pytest.mark.parametrize("need", [program, shared])
@pytest.mark.parametrize(("ci", "outcome"), [("true", pytest.fail), ("", pytest.skip)])
def test_what_is_missing_fails_in_ci_and_skips_elsewhere(monkeypatch, need, ci, outcome):
    monkeypatch.setenv("CI", ci)
    with pytest.raises((pytest.fail.Exception, pytest.skip.Exception)) as raised:
        need("no-such-thing")
    assert raised.type is outcome.Exception
