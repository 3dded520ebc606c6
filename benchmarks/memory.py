"""Asks questions that hang on a firm's own terms, with and without its confirmed answers.

    python -m benchmarks.memory

The model is the one that OPENAI_BASE_URL and ABACIST_MODEL name. The terms, questions and solutions in
memory.toml are model-written. The solutions run in the sandbox, and `evaluate`'s comparison grades.
"""

import tomllib
from pathlib import Path

from agent.workspace.scoring import summary
from benchmarks.sales import graded, sales_conversation


def main() -> None:
    terms = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))["term"]
    with sales_conversation() as (workspace, conversation):
        runs = workspace.runs
        asked = {
            each["question"]: runs.wait(runs.execute(conversation, each["code"])).result
            for term in terms
            for each in term["later"]
        }
        for name in ("without the memory", "with the memory"):
            outcomes = []
            for question, right in asked.items():
                answer = runs.wait(runs.ask(conversation, question, report=False))
                outcomes.append(graded(workspace, answer, right))
                print(f"{outcomes[-1].verdict}: {question}", flush=True)
            print(f"\n{name}", *(f"  {k}: {v}" for k, v in summary(outcomes).items()), "", sep="\n")
            for term in terms:
                run = runs.get(runs.wait(runs.execute(conversation, term["code"])).id)
                run.kind, run.task.question = "ask", term["question"]
                workspace.confirmed.add(run, term["code"])


if __name__ == "__main__":
    main()
