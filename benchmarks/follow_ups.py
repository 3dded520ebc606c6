"""Asks short follow-ups that narrow, change or leave the question before them.

    python -m benchmarks.follow_ups

The model is the one that OPENAI_BASE_URL and ABACIST_MODEL name. The questions and solutions in
follow_ups.toml are model-written. The solutions run in the sandbox, and `evaluate`'s comparison grades.
"""

import tomllib
from pathlib import Path

from agent.workspace.scoring import summary
from benchmarks.sales import graded, sales_conversation


def main() -> None:
    openers = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))["opener"]
    with sales_conversation() as (workspace, conversation):
        runs = workspace.runs
        outcomes = []
        for opener in openers:
            first = runs.wait(runs.ask(conversation, opener["question"], report=False))
            for question, code in opener["then"].items():
                right = runs.wait(runs.execute(conversation, f"result = {code}")).result
                answer = runs.wait(runs.ask(conversation, question, follows=first.id, report=False))
                outcomes.append(graded(workspace, answer, right))
                print(f"{outcomes[-1].verdict}: {first.question} / {question}\n  {answer.code!r}", flush=True)
        print("", *(f"{k}: {v}" for k, v in summary(outcomes).items()), sep="\n")


if __name__ == "__main__":
    main()
