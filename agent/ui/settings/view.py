"""The model and the privacy level. No key is ever put on the page."""

import streamlit as st
from pydantic import SecretStr

from agent.errors import InputError
from agent.models.connect import check_model, describe_model, pending_download
from agent.report.text import escape
from agent.ui.chat.trace import PRIVACY
from agent.ui.place import go_to, open_conversation_id
from agent.ui.problems import guarded
from agent.ui.sessions import backend, can_choose_model
from agent.ui.settings.preferences import ModelChoice
from agent.ui.settings.sandbox_status import show_loose_caps
from agent.ui.visitor import model_in_use, prefer, preferences

AS_STARTED = "As Abacist was started"
EMBEDDED = {"Embedded model": "local", "Embedded model, small": "local-small"}
ENDPOINTS = {  # its base URL, and what to say of the model's name
    "OpenAI": ("https://api.openai.com/v1", "Empty for the default"),
    "Azure OpenAI": ("https://YOUR-RESOURCE.openai.azure.com/openai/v1", "The name of your deployment"),
    "DeepSeek": ("https://api.deepseek.com", "Empty for the default"),
    "DashScope": ("https://dashscope.aliyuncs.com/compatible-mode/v1", "Empty for the default"),
    "Ollama": ("http://localhost:11434/v1", "As ollama list names it"),
    "vLLM": ("http://localhost:8000/v1", "Empty for the one that it serves"),
    "Another OpenAI-compatible server": ("", "Empty for the one that it serves"),
}


def show_settings() -> None:
    st.title("Settings", anchor=False)
    with st.container(border=True), guarded():
        st.subheader("Model", anchor=False)
        if can_choose_model():
            _choose_model()
        else:
            st.markdown(f"Questions go to {escape(model_in_use())}.")
            st.caption("Whoever runs this server chooses the model.")
    with st.container(border=True):
        _show_privacy()
    show_loose_caps()
    if open_conversation_id() and st.button("Back to the conversation", icon=":material/arrow_back:"):
        go_to(conversation=open_conversation_id())


def _choose_model() -> None:
    st.caption("A model chosen here lasts until Abacist stops. To keep it, put it in a `.env` file.")
    kept, started = preferences().model, backend().settings
    providers = [AS_STARTED, *EMBEDDED, *ENDPOINTS]
    provider = st.selectbox(
        "Provider", providers, providers.index(kept.provider) if kept else 0, key="provider"
    )
    choice: ModelChoice | None
    # One form for all providers, or a click that comes before the redraw would go to a button that is gone.
    with st.form("model", border=False):
        if provider in ENDPOINTS:
            choice = _endpoint_fields(provider, kept)
        else:
            choice = ModelChoice(provider, model=EMBEDDED[provider]) if provider in EMBEDDED else None
        settings = choice.applied_to(started) if choice else started
        if provider not in ENDPOINTS:
            with guarded():
                st.markdown(escape(f"{describe_model(settings)}. {pending_download(settings) or ''}"))
        with st.container(horizontal=True):
            use = st.form_submit_button("Use this model", type="primary")
            test = st.form_submit_button("Test it")
    if (use or test) and choice and provider in ENDPOINTS and not choice.base_url:
        raise InputError("Give the server's base URL, such as http://localhost:11434/v1.")
    if test:
        with st.spinner("Asking the model for one word"):
            st.success(escape(check_model(settings)))
    if use:
        st.session_state.chosen_model = describe_model(settings)
        preferences().model = choice
        st.rerun()
    if chosen := st.session_state.pop("chosen_model", None):
        st.success(f"Questions now go to {escape(chosen)}.")


def _endpoint_fields(provider: str, kept: ModelChoice | None) -> ModelChoice:
    preset, hint = ENDPOINTS[provider]
    was = kept if kept and kept.provider == provider else ModelChoice(provider, preset)
    base_url = st.text_input("Base URL", was.base_url or "", key=f"url-{provider}").strip()
    model = st.text_input("Model", was.model or "", placeholder=hint, key=f"name-{provider}")
    key = st.text_input(
        "API key",
        type="password",
        autocomplete="off",
        placeholder="Empty to keep the key you gave for this URL"
        if was.api_key
        else "Empty if it needs none",
        key=f"key-{provider}",
    ).strip()
    earlier_key = was.api_key if base_url == was.base_url else None
    return ModelChoice(
        provider, base_url or None, model.strip() or None, SecretStr(key) if key else earlier_key
    )


def _show_privacy() -> None:
    st.subheader("Privacy", anchor=False)
    chosen, enforced = preferences(), backend().settings.privacy == "strict"

    @guarded()
    def keep() -> None:
        prefer("strict", st.session_state.privacy == "strict")

    st.session_state.privacy = "strict" if chosen.strict or enforced else "default"
    st.radio(
        "What the model sees",
        PRIVACY,
        format_func=str.capitalize,
        captions=list(PRIVACY.values()),
        disabled=enforced,
        key="privacy",
        on_change=keep,
    )
    reason = "Abacist was started with strict privacy, which the page cannot lift. " if enforced else ""
    st.caption(f"{reason}**What was sent**, under each answer, shows every request word for word.")
