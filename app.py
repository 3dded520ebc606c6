"""Streamlit's entry. `python app.py` starts the server with the same options as `abacist app`."""

from streamlit import runtime

from agent.ui.launch import launch
from agent.ui.page import draw

if runtime.exists():
    draw()
elif __name__ == "__main__":
    launch()
