"""Landslide density of groups, estimated by empirical Bayes.

Hundreds of groups with a handful of landslides each give raw densities that are mostly noise. A smooth Poisson model
of the groups' attributes is the prior, and each group's own count updates it.
"""

import numpy as np

from lsm_core.runtime.arrays import Array

PRIOR_LANDSLIDES = 10
# A prior of about 0.5 on the change in log density for one standard deviation of an attribute; less for its square.
_LINEAR_PENALTY, _CURVED_PENALTY = 4.0, 25.0


def poisson_prior(means: Array, landslides: Array, areas: Array) -> Array:
    """Expected density of each group, from `means` of shape (attributes, groups)."""
    weights = areas / areas.sum()
    centred = means - (means @ weights)[:, None]
    spread = np.sqrt(centred**2 @ weights)
    # Clipping keeps a group unlike any surveyed ground from getting an extreme prior.
    standard = np.clip(centred / (spread[:, None] + 0.05 * spread.max(initial=0) + 1e-12), -3, 3)
    design = np.vstack([np.ones(len(areas)), standard, standard**2 - (standard**2 @ weights)[:, None]]).T
    penalties = np.repeat([0, _LINEAR_PENALTY, _CURVED_PENALTY], [1, len(means), len(means)])
    coefficients = np.zeros(design.shape[1])
    coefficients[0] = np.log(landslides.sum() / areas.sum())
    for _ in range(100):
        expected = areas * np.exp(design @ coefficients)
        curvature = (design.T * expected) @ design + np.diag(penalties)
        step = np.linalg.solve(curvature, design.T @ (landslides - expected) - penalties * coefficients)
        coefficients += step / max(1, np.abs(design @ step).max() / 2)
        if np.abs(step).max() < 1e-8:
            break
    return np.asarray(np.exp(design @ coefficients))


def posterior_density(prior: Array, landslides: Array, areas: Array) -> tuple[Array, Array]:
    """The estimate under a gamma prior worth ten landslides, and the prior's share in it."""
    prior_area = PRIOR_LANDSLIDES / prior
    return (PRIOR_LANDSLIDES + landslides) / (prior_area + areas), prior_area / (prior_area + areas)
