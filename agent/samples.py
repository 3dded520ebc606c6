"""The invented tables that come with the product."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Sample:
    title: str
    paths: list[Path]
    questions: list[str]


def samples() -> list[Sample]:
    package = Path(__file__).parent
    installed = package / "sample_data"
    folder = installed if installed.is_dir() else package.parent / "sample_data"
    return [
        Sample(
            "Coffee shop sales",
            [folder / "sales.csv"],
            [
                "Show last quarter's sales trend and the three best-selling products",
                "Which region had the highest revenue in 2025?",
                "Plot monthly revenue by channel",
            ],
        ),
        Sample(
            "Sales with product costs",
            [folder / "sales.csv", folder / "products.csv"],
            ["What is the total revenue of each category?", "Which supplier's products sold the most units?"],
        ),
        Sample(
            "茶叶销售",
            [folder / "茶叶销售.csv"],
            ["哪个城市的销售额最高？", "画出每月销售额的趋势", "销售额最高的三种商品是什么？"],
        ),
    ]
