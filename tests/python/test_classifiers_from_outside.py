"""Any scikit-learn classifier is a method."""

import subprocess
import sys

import numpy as np
import pytest
import tomlkit
from making import Site, centre
from scipy.stats import spearmanr
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

import lsm_core

CLASSIFIERS = {
    "bayes": GaussianNB,
    "forest": lambda: RandomForestClassifier(30, min_samples_leaf=20),
    "no probabilities": lambda: make_pipeline(StandardScaler(), LinearSVC()),
    "a lambda": lambda: make_pipeline(
        FunctionTransformer(lambda table: table * 2), StandardScaler(), LogisticRegression()
    ),
    "its own columns": lambda: make_pipeline(
        make_column_transformer((OneHotEncoder(), ["rock"]), (StandardScaler(), ["steep", "rain_upper"])),
        LogisticRegression(),
    ),
    "lightgbm": lambda: pytest.importorskip("lightgbm").LGBMClassifier(n_estimators=20, num_leaves=6, verbose=-1),
    "xgboost": lambda: pytest.importorskip("xgboost").XGBClassifier(n_estimators=20, max_depth=2),
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return Site(tmp_path_factory.mktemp("outside")).every_kind()


@pytest.mark.filterwarnings("error::UserWarning", "ignore::rasterio.errors.NotGeoreferencedWarning")
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_it_is_validated_compared_mapped_and_explained(site, name):
    study, classifier = site.open(), CLASSIFIERS[name]()
    result, noise = study.run(method=classifier), study.run(method="fr", factors=["aspect"])
    truth = 1.2 * site.layer("steep") + (site.layer("rock") == 13)
    assert spearmanr(result.susceptibility().ravel(), truth.ravel())[0] > 0.75
    assert lsm_core.compare([noise, result]).verdict.tolist() == ["reference", "better"]
    assert result.importance().factor[0] == "steep"
    assert len(result.model().explain(*centre(5, 5))) == 4
    assert np.array_equal(result.model().apply(study).susceptibility(), result.susceptibility())
    assert not hasattr(classifier, "classes_")


def test_a_classifier_that_memorises_gains_nothing_from_noise(tmp_path):
    study = Site(tmp_path).every_kind(signal=0).open()
    assert study.run(method=KNeighborsClassifier(1)).auc == pytest.approx(0.5, abs=0.04)


def test_two_classifiers_of_one_class_share_no_cached_work(site):
    study = site.open()
    first, second = (study.run(method=RandomForestClassifier(5, max_depth=depth)) for depth in (1, 8))
    assert first.model().uncertainty().mean() != second.model().uncertainty().mean()
    assert lsm_core.compare([first, second]).scenario.tolist() == ["RandomForestClassifier", "RandomForestClassifier-2"]


@pytest.mark.parametrize(
    ("given", "words"), [(GaussianNB, r"GaussianNB\(\)"), (LinearRegression(), "not a scikit"), (3, "no")]
)
def test_what_is_no_classifier_is_refused(site, given, words):
    with pytest.raises(lsm_core.InputError, match=words):
        site.open().run(method=given)


def test_a_package_adds_a_method_and_a_study_file_cannot_name_code(tmp_path):
    package = tmp_path / "extra-1.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: extra\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[lsm_core.methods]\nbayes = extra:BAYES\nbroken = absent:NOTHING\n")
    (tmp_path / "extra.py").write_text("from sklearn.naive_bayes import GaussianNB\nBAYES = GaussianNB()\n")
    site = Site(tmp_path / "site").ordinary()
    expected = site.open().run(method=GaussianNB()).auc

    def run(method):
        (site.folder / "study.toml").write_text(tomlkit.dumps(site.document | {"scenarios": {"a": {"method": method}}}))
        command = [sys.executable, "-m", "lsm_core", "run", "site", "--out", "out"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert f"AUC {expected:.3f}" in run("bayes").stdout
    refused = run("extra:BAYES")
    assert (refused.returncode, "There is no method" in refused.stderr) == (2, True)
    # The result still opens where that package is not installed.
    assert lsm_core.Study(site.folder).result("a").method_title == "GaussianNB"
