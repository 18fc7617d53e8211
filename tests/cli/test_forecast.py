import json

import numpy as np
import pandas as pd
import pytest

from eigendecay import forecast


@pytest.fixture
def sheet(tmp_path):
    rng = np.random.default_rng(0)
    y = np.array(["NA", "007", "$x_"])[np.arange(300) % 3]
    X = 1.5 * np.eye(3, 20)[np.arange(300) % 3] + rng.normal(size=(300, 20))
    table = pd.DataFrame(X).add_prefix("f").assign(label=np.where(np.arange(300) < 30, y, ""))
    table.to_csv(tmp_path / "$rows_$.csv", index=False)
    return X, y


@pytest.mark.parametrize("options", [(), ("propagate", "suggested")])
def test_the_command_gives_what_python_gives(cli, sheet, tmp_path, options):
    X, y = sheet
    expected = forecast(X[:30], y[:30], [60, 600], X, **dict.fromkeys(options, True))
    flags = [f"--{name}" for name in options]
    found = json.loads(
        cli("forecast", "$rows_$.csv", "--sizes=60,600", "--target=.7", "--json", *flags).out
    )
    for key in ("sizes", "accuracy", "low", "high"):
        assert found[key] == pytest.approx(getattr(expected, key), abs=1e-3)
    assert found["labels_needed"]["fewest"] == expected.labels_needed(0.7).fewest
    assert (tmp_path / "out/forecast.png").stat().st_size


@pytest.mark.parametrize(
    ("target", "words"),
    [(0.999, "99.9% looks out of reach"), (0.34, "no more than you have"), (90, "between 0 and 1")],
)
def test_the_target_gets_a_plain_answer(cli, sheet, target, words):
    outcome = cli("forecast", "$rows_$.csv", "--target", target)
    assert words in outcome.out + outcome.err
    assert "warning" not in outcome.err


@pytest.mark.parametrize(
    ("labels", "words"), [("abcd" * 15, "no better than guessing"), ("aab", "forecast is rough")]
)
def test_it_shares_the_doubts_of_fit(cli, sheet, labels, words):
    np.savez("x.npz", X=sheet[0], y=[*labels, *[""] * (300 - len(labels))])
    assert words in cli("forecast", "x.npz").err
