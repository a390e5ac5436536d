"""The parts of the Start page."""

import streamlit as st

from lsm_core.dashboard.job_views import start_run
from lsm_core.dashboard.session import switch_to, workspace
from lsm_core.dashboard.text import plain
from lsm_core.errors import InputError
from lsm_core.study import Study
from lsm_core.study.outcomes import outcomes


def example_card() -> None:
    with st.container(border=True, height="stretch"):
        st.subheader("See an example", anchor=False)
        st.write("A synthetic valley with 420 landslides and the factors of both papers. One click draws its map.")
        if st.button("Open the example", type="primary", icon=":material/landscape:"):
            study = Study(workspace().example(), workspace())
            done = outcomes(study)
            for name in study.scenarios:
                if not (name in done and done[name].current):
                    start_run(study, name)
            switch_to(study.file, "map")


def new_study_card() -> None:
    with st.form("new study", border=True, height="stretch"):
        st.subheader("Map your own area", anchor=False)
        st.write("You need an elevation model and a file of landslides. Geology, land cover, roads and rain all help.")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.text_input(
                "Study name", placeholder="Name of the study", label_visibility="collapsed", max_chars=100
            )
            if st.form_submit_button("New study", icon=":material/add:"):
                switch_to(workspace().new_study(name.strip() or "My study"), "data")


def study_list() -> None:
    st.subheader("My studies", anchor=False)
    studies = workspace().studies()
    if not studies:
        st.caption("Studies are saved as you work, and will be listed here.")
    for key, file in studies.items():
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            try:
                study = Study(file, workspace())
            except InputError as error:
                st.markdown(f":red[{plain(error)}]")
                continue
            maps = sum(study.result(name) is not None for name in study.scenarios)
            facts = [f"{len(study.library.specs)} factors", f"{maps} map{'s' * (maps != 1)}"]
            facts += [] if workspace().owns(file) else [str(file.parent)]
            st.markdown(f"**{plain(study.name)}**  \n:gray[{plain(' · '.join(facts))}]", width="stretch")
            if st.button("Open", key=f"open {key}"):
                switch_to(file, "map" if maps else "data")
