"""Prints the graph as the docs show it: `python -m agent.workflow.diagram`."""

from agent.workflow.graph import build_graph


def mermaid() -> str:
    edges = sorted(build_graph().get_graph().edges, key=lambda edge: (edge.source, edge.target))
    names = {"__start__": "question([question])", "__end__": "answer([answer])"}
    lines = [
        f"  {names.get(edge.source, edge.source)} {'-.->' if edge.conditional else '-->'} "
        + names.get(edge.target, edge.target)
        for edge in edges
    ]
    return "\n".join(["```mermaid", "flowchart TD", *lines, "```"])


if __name__ == "__main__":
    print(mermaid())
