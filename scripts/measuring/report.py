"""The table of figures, printed a row at a time."""

import operator

COMPARISONS = {"≤": operator.le, "≥": operator.ge}


def percentile(values: list[float], p: int) -> float:
    return sorted(values)[len(values) * p // 100]


class Report:
    def __init__(self) -> None:
        self.missed = 0
        print("| Measure | hamr | Beside | Ratio | Target |\n|---|---|---|---|---|")

    def row(
        self, name: str, unit: str, ours: float, other: float = 0, target: str = ""
    ) -> None:
        """A target such as "≤ 0.7" is for the ratio to other, if there is one."""

        def shown(value: float) -> str:
            return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"

        if target:
            sign, limit = target.split()
            if not COMPARISONS[sign](ours / (other or 1), float(limit)):
                self.missed += 1
                target += " **missed**"
        beside = [shown(other), f"{ours / other:.2f}"] if other else ["", ""]
        print("|", " | ".join([name, shown(ours), *beside, target]), "|", flush=True)
