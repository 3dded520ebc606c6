"""What the scripted model says in the journeys."""

from collections import deque

KEY = "sk-from-the-environment-0123456789"

BY_REGION = "result = df.groupby('region', as_index=False)['revenue'].sum()"
BY_REGION_QUESTION = "What is the total revenue for each region?"
ORDERS = "region,revenue\nNorth,1200.5\nSouth,800\nNorth,300\nEast,15000\n"


def fenced(code):
    return f"```python\n{code}\n```"


class Script:
    """Two queues, so that a journey need not know how many calls the prose takes."""

    def __init__(self, model):
        self.model, self.work, self.prose = model, deque(), deque()

    def code(self, *scripts):
        self.work.extend(map(fenced, scripts))

    def __call__(self, messages):
        if messages[0]["content"].startswith("Answer the question from the result"):
            # Prose that does not state the result gives way to a line that does.
            return self.prose.popleft() if self.prose else "Well."
        return self.work.popleft() if self.work else None

    def sent(self, request=-1):
        return "\n".join(message["content"] for message in self.model.requests[request]["messages"])
