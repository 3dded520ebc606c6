"""Choosing the model. No key is ever put on the page."""

import streamlit as st
from pydantic import SecretStr

from agent import saved_model
from agent.errors import Cancelled, InputError
from agent.models.connect import check_model, describe_model, models_served, pending_download
from agent.models.providers import OTHER, PROVIDERS, Provider, provider_at
from agent.report.text import escape
from agent.settings import Settings
from agent.types import Progress
from agent.ui.job import Job
from agent.ui.problems import guarded
from agent.ui.visitor import preferences, settings

FROM_ENVIRONMENT = "As the environment says"
EMBEDDED = {"Embedded model": "local", "Embedded model, small": "local-small"}
SERVERS = {provider.name: provider for provider in (*PROVIDERS, OTHER)}


def choose_model() -> None:
    options = [FROM_ENVIRONMENT, *EMBEDDED, *SERVERS]
    option = st.selectbox(
        "Provider", options, options.index(_option_of(settings())), key="provider", on_change=_stop_test
    )
    environment, keep_key = Settings.load(use_saved_model=False), False
    # One form for all providers, or a click that comes before the redraw would go to a button that is gone.
    with st.form("model", border=False):
        if option in SERVERS:
            chosen, keep_key = _server_fields(SERVERS[option])
        else:
            chosen = settings().with_model(model=EMBEDDED[option]) if option in EMBEDDED else environment
            with guarded():
                st.markdown(escape(f"{describe_model(chosen)}. {pending_download(chosen) or ''}"))
        with st.container(horizontal=True):
            use = st.form_submit_button("Use this model", type="primary")
            test = st.form_submit_button("Test it")
            can_list = option in SERVERS and SERVERS[option].lists_models
            listing = can_list and st.form_submit_button("List its models")
    if use or test or listing:
        _stop_test()
        if option in SERVERS and not chosen.base_url:
            raise InputError("Give the server's base URL, such as http://localhost:11434/v1.")
    if listing:
        _list_models(option, chosen)
    if test:
        st.session_state.model_test = Job("Asking the model for one word", lambda told: _test(chosen, told))
    if use:
        _use(chosen, keep_key)
    if news := st.session_state.pop("model_news", None):
        st.success(escape(news))
    _show_test()
    if environment.base_url or environment.model:
        st.caption(
            "The environment or a `.env` names a model. It outranks a choice made here when Abacist next "
            "starts, unless you take `OPENAI_BASE_URL` and `ABACIST_MODEL` out of it."
        )
    else:
        st.caption("Your choice is kept, and serves the command line, Python and MCP too.")


def _option_of(current: Settings) -> str:
    if not current.is_chosen_in_app:
        return FROM_ENVIRONMENT
    embedded = [option for option, name in EMBEDDED.items() if name == current.model]
    return embedded[0] if embedded else provider_at(current.base_url or "").name


def _server_fields(provider: Provider) -> tuple[Settings, bool]:
    """The settings that the fields give, and whether the key may be written to disk."""
    name, was = provider.name, settings()
    if _option_of(was) != name:
        was = was.with_model(provider.url)
    base_url = st.text_input("Base URL", was.base_url or "", key=f"url-{name}").strip()
    key = st.text_input(
        "API key",
        type="password",
        autocomplete="off",
        placeholder="Empty to keep the key you gave for this URL"
        if was.api_key
        else "Empty if it needs none",
        key=f"key-{name}",
    ).strip()
    keep_key = st.checkbox(
        "Keep the key on this computer",
        value=bool(was.api_key and saved_model.load().get("OPENAI_API_KEY")),
        help="In a file that only your account can read. Otherwise it is forgotten when Abacist stops.",
        key=f"keep-{name}",
    )
    served = st.session_state.get(f"served-{name}")
    if served:
        first = served.index(was.model) if was.model in served else None
        model = st.selectbox("Model", served, first, accept_new_options=True, key=f"listed-{name}")
    else:
        hint = (
            provider.default_model or "Its name" if provider.lists_models else "The name of your deployment"
        )
        model = st.text_input("Model", was.model or "", placeholder=hint, key=f"name-{name}")
    earlier_key = was.api_key if base_url == was.base_url else None
    api_key = SecretStr(key) if key else earlier_key
    return was.with_model(base_url or None, (model or "").strip() or None, api_key), keep_key


def _list_models(option: str, chosen: Settings) -> None:
    with st.spinner("Asking for its models"):
        served = models_served(chosen)
    if not served:
        raise InputError("The server lists no models. Check the base URL, or type the model's name.")
    st.session_state[f"served-{option}"] = served
    st.rerun()


def _use(chosen: Settings, keep_key: bool) -> None:
    description = describe_model(chosen)
    variables = chosen.model_variables(with_key=keep_key) if chosen.is_chosen_in_app else {}
    preferences().model = chosen  # first, so that it serves for now though the disk be full
    saved_model.save(variables)
    st.session_state.model_news = f"Questions now go to {description}."
    st.rerun()


def _test(chosen: Settings, progress: Progress) -> str:
    def cancelled() -> bool:
        progress("Asking the model for one word", None)  # raises once the job is stopped
        return False

    return check_model(chosen, cancelled)


def _stop_test() -> None:
    if job := st.session_state.pop("model_test", None):
        job.stop()


def _show_test() -> None:
    job = st.session_state.get("model_test")
    if job and not job.outcome.done():
        _await_test(job)
    elif job and not isinstance(job.outcome.exception(), Cancelled):
        with guarded():
            st.success(escape(job.outcome.result()))


@st.fragment(run_every=0.5)
def _await_test(job: Job[str]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f":material/hourglass_top: {job.text}")
        stopped = st.button("Stop the test", on_click=_stop_test)
    if stopped or job.outcome.done():
        st.rerun()
