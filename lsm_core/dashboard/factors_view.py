"""The Factors page: each factor against the landslides, and the factors against each other."""

from __future__ import annotations

import numpy as np
import streamlit as st

from lsm_core.dashboard import web_maps
from lsm_core.dashboard.job_views import computed
from lsm_core.dashboard.tables import show_chart, show_table
from lsm_core.dashboard.text import AUC_HELP, plain, show_fault
from lsm_core.drafting.review import data_key
from lsm_core.drafting.roles import set_breaks
from lsm_core.figures.judging_charts import class_shares, two_histograms
from lsm_core.figures.method_charts import matrix_figure, ranked_bars, ratings_figure
from lsm_core.figures.styles import factor_style
from lsm_core.figures.web_map import Overlay
from lsm_core.readers.numbers import parse_list
from lsm_core.study import Study
from lsm_core.study.notices import leak_sentence
from lsm_core.study.screening import SUSPICIOUS_AUC, ClassRatios, FactorProfile, Screening, auc_alone, screen

_RULES = {"quantile": "Quantiles", "equal": "Equal steps", "natural": "Natural breaks", "typed": "Typed in"}
_SUSPICION = (
    "predicts suspiciously well. If it was made from the landslides, or from images or heights taken after them, it "
    "shows where they were and not where the next will be. Leave it out."
)


def one_factor(study: Study, names: list[str]) -> None:
    name = st.selectbox(
        "Factor", names, format_func=study.library.title, key="factor", persist_state="session", width=360
    )
    profile, layer = FactorProfile.of(study, name), study.library.layers(name)[-1]
    factor, samples, ratios = profile.factor, profile.drawn.samples, profile.ratios()
    style = factor_style(factor, layer)
    left, right = st.columns(2, gap="medium")
    with left:
        overlays = [
            *web_maps.hillshade(study),
            Overlay(web_maps.layer_url(study, layer, style), 0.8),
            *web_maps.landslide_overlay(study),
        ]
        web_maps.show_map(layer.grid, overlays, "factor", height=400)
        st.html(style.legend())
    with right:
        auc = _auc_alone(data_key(study), name, study)
        st.markdown(
            "**This factor cannot be tested alone:** it is constant, or has too few landslides."
            if auc is None
            else f"**AUC alone: {auc:.3f}**",
            help=AUC_HELP,
        )
        if leak := study.corrections.leaks([name]).get(name):
            st.warning(plain(leak_sentence(factor.label, leak)), icon=":material/block:")
        elif auc and auc > SUSPICIOUS_AUC:
            st.warning(f"This factor {_SUSPICION}", icon=":material/warning:")
        if factor.kind in ("categorical", "circular"):
            show_chart(class_shares(ratios.labels, ratios.areas, ratios.landslides))
        else:
            landslides = samples.landslides
            show_chart(
                two_histograms(
                    landslides.table.value(factor),
                    landslides.weights,
                    samples.ground.table.value(factor),
                    "Searched area",
                    factor.label,
                )
            )
    st.subheader("Frequency ratio by class", anchor=False)
    if factor.kind in ("continuous", "interval"):
        _breaks_editor(study, name, ratios)
    _ratios(ratios)


@st.cache_data(max_entries=200, show_spinner="Testing the factor")
def _auc_alone(key: str, name: str, _study: Study) -> float | None:
    return auc_alone(_study, name)


def _ratios(ratios: ClassRatios) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        show_chart(
            ratings_figure(ratios.labels, ratios.ratios.tolist(), 1, (ratios.low, ratios.high), "Frequency ratio")
        )
        st.caption(
            "A class's share of the landslides, divided by its share of the area. The 95% bars allow for "
            "landslides that cluster."
        )
    with right:
        table = {
            "Class": ratios.labels,
            "Area, %": 100 * ratios.areas,
            "Landslides": ratios.landslides,
            "Ratio": ratios.ratios,
            "From": ratios.low,
            "To": ratios.high,
        }
        show_table(table, dict.fromkeys(("Ratio", "From", "To"), "%.2f"))


def _breaks_editor(study: Study, name: str, ratios: ClassRatios) -> None:
    now = study.library.specs[name].breaks or "quantile"
    rule = now if isinstance(now, str) else "typed"
    shown = "; ".join(f"{edge:.6g}" for edge in (ratios.edges if isinstance(now, str) else now))
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        chosen = st.selectbox(
            "Breaks",
            list(_RULES),
            list(_RULES).index(rule),
            format_func=_RULES.__getitem__,
            key=f"rule {name} {now}",
            width=200,
            help="FR+ANN, frequency ratio and weights of evidence use these classes.",
        )
        typed = st.text_input("Values, parted by semicolons", shown, key=f"breaks {name} {now}")
    breaks: str | list[float] = chosen
    if typed != shown or (chosen == "typed" != rule):
        values = parse_list(typed)
        if not 0 < len(values) < 64 or not np.isfinite(values).all():
            show_fault("Type from 1 to 63 numbers, parted by semicolons, such as 15; 25; 35.")
            return
        breaks = np.unique(values).tolist()
    elif chosen == rule:
        return
    if breaks != now:
        with study.editing() as document:
            set_breaks(document, name, study.library.specs[name], breaks)
        st.rerun()


def all_factors(study: Study, names: list[str]) -> None:
    found = computed(
        study, f"screening {data_key(study)}", "Comparing the factors", lambda progress: screen(study, names, progress)
    )
    if not found:
        return
    titles = {name: study.library.title(name) for name in names}
    _advice(found, titles)
    left, right = st.columns((2, 3), gap="medium")
    with left:
        tested = {name: [auc] for name, auc in found.aucs.items() if auc is not None}
        if tested:
            show_chart(
                ranked_bars(tested, titles, "AUC alone", "")
                .update_xaxes(range=[0.4, 1])
                .add_vline(0.5, line={"dash": "dot", "width": 1, "color": "gray"})
            )
        table = {
            "Factor": list(titles.values()),
            "AUC alone": list(found.aucs.values()),
            "Variance inflation": [found.inflation.get(name) for name in names],
        }
        show_table(table, {"AUC alone": "%.3f"})
    with right:
        show_chart(matrix_figure([factor.label for factor in found.factors], found.associations, "Association", 1))
        st.caption(
            "Rank correlation between measurements, and Cramér's V where a factor has classes or is a direction. "
            "Variance inflation over 10 means that the others nearly determine a factor."
        )


def _advice(found: Screening, titles: dict[str, str]) -> None:
    for name in found.suspicious:
        st.warning(f"**{plain(titles[name])}** {_SUSPICION}", icon=":material/warning:")
    labels = [factor.label for factor in found.factors]
    twins = [
        f"{labels[one]} and {labels[other]}"
        for one, other in np.argwhere(np.triu(found.associations, 1) > 0.8)
        if not {found.factors[one].name, found.factors[other].name} <= found.inflation.keys()
    ]
    lines = (
        [
            f"Consider dropping {plain(', '.join(titles[name] for name in found.redundant))}: other factors say "
            "nearly the same."
        ]
        if found.redundant
        else []
    )
    lines += [f"These are nearly the same map, so keep one of each pair: {plain('; '.join(twins))}."] if twins else []
    caveat = " Repeats count twice in frequency ratio and its kin. They do little harm to the ensemble or to trees."
    st.info(
        " ".join(lines) + caveat if lines else "No factor repeats the others, so there is no need to drop any.",
        icon=":material/lightbulb:",
    )
