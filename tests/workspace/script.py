"""A small table, and replies about it."""

import json

from agent.store.run_record import RunRecord

ORDERS = """\
day,region,product,amount
2025-01-10,North,Kettle,120
2025-01-20,South,Toaster,80
2025-02-05,North,Toaster,45
2025-02-17,West,Kettle,200
2025-03-03,South,Kettle,60
2025-03-28,North,Blender,310
"""

QUESTION = "What is the total amount?"
RIGHT = "result = df['amount'].sum()"
CHART = "df.groupby('region')['amount'].sum().plot.bar()\n" + RIGHT
BROKEN = "total = 0\nresult = df['amnt'].sum()"
LOSSY = "result = df[df['region'] != 'north']['amount'].sum()"  # the cell says 'North'
PROSE = "The total amount is 815."


def fenced(code):
    return f"```python\n{code}\n```"


def plan(**fields):
    return json.dumps({"goal": "Add up the amounts.", **fields})


def grade(number, feedback=None):
    return json.dumps({"grade": number, "feedback": feedback})


def sent(request):
    return "\n".join(message["content"] for message in request["messages"])


def bare_run(id, conversation, owner, question, **more):
    """For a test that fills the store itself."""
    place = {"id": id, "conversation": conversation}
    answer = {**place, "question": question, "status": "running"}
    task = {"question": question, "dataset": {"tables": []}}
    return RunRecord(
        **place, owner=owner, kind="ask", task=task, state={"options": {}}, answer=answer, **more
    )
