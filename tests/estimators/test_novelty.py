import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import cosine_distances
from threadpoolctl import threadpool_info, threadpool_limits

from eigendecay import PMPClassifier, Pool, Spectrum
from eigendecay.estimators.classifier.novelty import Novelty

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("in_pool", [True, False])
def test_unlabelled_classes_stand_out_more_than_by_the_nearest_label(dinov2, per_class, in_pool):
    X, y, test, truth = dinov2
    leads = []
    for seed in range(4):
        known = np.random.default_rng(seed).permutation(10) < 7
        rows, pool = per_class(y, 10 * known, seed), X if in_pool else X[known[y]]
        ours = PMPClassifier().fit(X[rows], y[rows], pool).novelty(test)
        standardised = ((part - pool.mean(axis=0)) / pool.std(axis=0) for part in (test, X[rows]))
        theirs = cosine_distances(*standardised).min(axis=1)
        leads.append(roc_auc_score(~known[truth], ours) - roc_auc_score(~known[truth], theirs))
    assert np.mean(leads) > 0


@pytest.mark.parametrize("kind", [Pool, Spectrum.from_features, lambda rows: None])
def test_corrupt_rows_are_the_most_novel(dinov2, per_class, kind):
    X, y, test, _ = dinov2
    rows, row = per_class(y, 5), test[0].astype(float)
    model = PMPClassifier().fit(X[rows], y[rows], kind(X))
    corrupt = [0 * row, 3 * row, row / 100, 0 * row - 9999, np.r_[-9999, row[1:]], 0 * row + 1e308]
    usual, unusual = model.novelty(test), model.novelty(corrupt)
    assert 0 < usual.min() < usual.max() < 1 < unusual.min() < unusual.max() <= 2
    with pytest.raises(ValueError, match="NaN"):
        model.novelty([row * np.nan])


def test_a_labelled_class_far_from_the_rest_is_familiar(per_class):
    y = np.minimum(np.arange(1000) % 100, 2)
    X = np.random.default_rng(0).normal(size=(1000, 20)) + 30 * (y == 0)[:, None]
    rows = per_class(y, 3)
    assert PMPClassifier().fit(X[rows], y[rows], X).novelty(X[y == 0]).max() < 0.5


def test_small_blocks_are_scored_on_one_thread(monkeypatch):
    X, counts = np.random.default_rng(0).normal(size=(3000, 64)), []
    model = PMPClassifier(1.0, 0.1, "squared").fit(X[:20], np.arange(20) % 2)

    def scores(self, rows, first_row):
        counts.extend(p["num_threads"] for p in threadpool_info() if p["user_api"] == "blas")
        return 0

    monkeypatch.setattr(Novelty, "_scores", scores)
    with threadpool_limits(2, "blas"):
        model.novelty(X)
    assert set(counts) <= {1}
