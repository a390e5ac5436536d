import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from lsm_core.clustering import CAAQD, Chameleon
from lsm_core.clustering.quadratic import Attributes, adapted_matrix, scatter_matrix
from lsm_core.factors.table import Factor, Table
from lsm_core.methods.coding import plain_coding

LOWER = np.array([[0.0, 2, 4, 10, 12, 14], [0, 1, 5, 0, 4, 2]])
UPPER = np.array([[0.0, 2, 4, 10, 12, 14], [2, 5, 5, 1, 6, 5]])
CELLS = Attributes((LOWER + UPPER) / 2, (UPPER - LOWER)[1:] / 2, (1,), np.empty((0, 6)))
LABELS = np.array([0, 0, 0, 1, 1, 1])


def test_known_scatter_and_matrix():
    scatter = scatter_matrix(CELLS, LABELS)
    assert scatter == pytest.approx(np.array([[32, 28], [28, 42]]))
    matrix = adapted_matrix(scatter, 0)
    assert matrix.ravel() == pytest.approx([1.774824, -1.183216, -1.183216, 1.352247], abs=5e-7)
    assert np.linalg.cholesky(matrix).ravel() == pytest.approx([1.332225, 0, -0.888150, 0.750624], abs=5e-7)
    for used, total, first_two in ((np.eye(2), 74, 18), (matrix, 47.328638, 8.789604)):
        rows = CELLS.mapped(used).T
        assert sum(3 * rows[group == LABELS].var(axis=0).sum() for group in (0, 1)) == pytest.approx(total, abs=5e-7)
        assert ((rows[0] - rows[1]) ** 2).sum() == pytest.approx(first_two, abs=5e-7)
        assert sum(
            step @ used @ step for step in (LOWER[:, 1] - LOWER[:, 0], UPPER[:, 1] - UPPER[:, 0])
        ) == pytest.approx(first_two)


def test_known_shrinkage():
    shrunk = adapted_matrix(scatter_matrix(CELLS, LABELS))
    assert shrunk.ravel() == pytest.approx([1.553414, -0.943278, -0.943278, 1.216529], abs=5e-7)
    assert np.diag(adapted_matrix(np.diag([8.0, 0]))) == pytest.approx([0.229416, 4.358899], abs=5e-7)


@pytest.mark.parametrize(
    ("kind", "values", "added"),
    [
        ("circular", (350, 10), 0.060307),
        ("circular", (0, 90), 1),
        ("circular", (0, 180), 2),
        ("circular", (-1, 77), 0.5),
        ("categorical", (13, 17), 2),
    ],
)
def test_known_distances_of_directions_and_categories(kind, values, added):
    table = Table((Factor("factor", kind, categories={13: "a", 17: "b"}),), np.array([values], "float32"))
    rows = plain_coding(table, intervals=True).attributes(table).mapped().T
    assert ((rows[0] - rows[1]) ** 2).sum() == pytest.approx(added, abs=1e-6)


def test_width_alone_separates_intervals_and_not_midpoints():
    random = np.random.default_rng(0)
    middle, wide = random.normal(size=(400, 2)), np.arange(400) < 200
    radius = np.where(wide, 6, 1)[:, None] + random.uniform(0, 0.3, (400, 2))
    bounds = np.stack([middle - radius, middle + radius], axis=2).reshape(400, 4)
    fitted = CAAQD(2, intervals="pairs").fit(bounds)
    assert adjusted_rand_score(wide, fitted.labels_) == 1
    assert np.linalg.det(fitted.matrix_) == pytest.approx(1)
    assert adjusted_rand_score(wide, Chameleon(2).fit_predict(middle)) < 0.05
    with pytest.raises(ValueError, match="lower bound is above"):
        CAAQD(intervals=[(1, 0)]).fit(bounds)
