"""Streamlit's entry. `python app.py` starts the server with the same options as `abacist app`."""

import streamlit as st
from streamlit import runtime

from agent.ui.launch import MIDDLEWARE, ROUTES, launch
from agent.ui.page import draw

if runtime.exists():
    draw()
elif __name__ == "__main__":
    launch()
else:  # `streamlit run` looks for this assignment, and serves it
    app = st.App(draw, routes=ROUTES, middleware=MIDDLEWARE)
