import pytest

from agent import Analyst
from agent.workflow.unchecked import is_small

STREAK = "What is the longest streak of amounts above 100?"


@pytest.mark.parametrize(
    ("name", "small"),
    [
        ("/models/smollm2-1.7b-instruct-Q8_0.gguf", True),
        ("llama3.2:1b", True),
        ("SmolLM2-360M-Instruct", True),
        ("Qwen3-4B-Instruct-2507", False),
        ("Qwen3-30B-A3B", False),
        ("qwen2.5-7b-instruct-1m", False),
        ("qwen-turbo-1m", False),
        ("gpt-5.4-mini", False),
    ],
)
def test_a_models_size_is_read_from_its_name(name, small):
    assert is_small(name) is small


@pytest.mark.parametrize(
    ("name", "question", "code", "status"),
    [
        ("tiny-1b", STREAK, "result = (df['amount'] > 100).sum()", "doubtful"),
        ("large-70b", STREAK, "result = (df['amount'] > 100).sum()", "answered"),
        ("tiny-1b", "What is the total amount?", "result = df['amount'].sum()", "answered"),
    ],
)
def test_only_a_small_model_beyond_the_checks_draws_a_doubt(
    name, question, code, status, model, tmp_path, monkeypatch
):
    monkeypatch.setenv("ABACIST_MODEL", name)
    file = tmp_path / "orders.csv"
    file.write_text("amount\n120\n80\n150\n")
    model.reply(f"```python\n{code}\n```")
    with Analyst() as analyst:
        answer = analyst.ask(question, file, report=False)
    assert (answer.status, len(answer.attempts)) == (status, 1)
