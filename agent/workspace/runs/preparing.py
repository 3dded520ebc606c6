"""Has the embedded model read a conversation's tables while the user types."""

import threading
from contextlib import suppress

from agent.errors import AbacistError, Cancelled
from agent.models.connect import connect, is_embedded, pending_download
from agent.workspace.runs.starting import RunStarter
from agent.workspace.types import Conversation
from sandbox.contract import SandboxError


def prepare_model(starter: RunStarter, conversation: Conversation) -> None:
    """Returns at once, and downloads nothing. It gives way to work on any other conversation."""
    settings = starter.settings
    if is_embedded(settings) and not settings.redis_url and not pending_download(settings):
        starter.services.in_focus = conversation.id
        threading.Thread(target=_prepare, args=(starter, conversation), daemon=True, name="prepare").start()


def _prepare(starter: RunStarter, conversation: Conversation) -> None:
    from agent.models.embedded.saved_prompts import EmbeddedChat
    from agent.workflow.gateway import Gateway
    from agent.workflow.generation.prompting import opening
    from agent.workflow.task import Task

    services = starter.services

    def cancelled() -> bool:
        return services.closing.is_set() or services.in_focus != conversation.id

    with suppress(AbacistError, SandboxError, Cancelled):  # the question itself will say what is wrong
        model = connect(starter.settings)
        assert isinstance(model, EmbeddedChat)
        folder = services.files.conversation_folder(conversation.id)
        task = Task(question="", dataset=conversation.dataset, memory_mb=services.settings.memory_mb)
        gateway = Gateway(model, starter.privacy, folder=folder)
        if model.profile.small:
            model.prepare(*opening(gateway, task, services.sandboxes.libraries()), cancelled)
    if conversation.id not in services.conversations.ids():  # it was deleted meanwhile
        services.sweeper.sweep()
