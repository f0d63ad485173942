from pathlib import Path

from harness.analysis.compare import RunPair
from harness.analysis.comparison import Comparison
from harness.analysis.measuring.pairs import with_judge
from harness.api.arguments import PathLike
from harness.api.measuring import judge_pairs
from harness.core.errors import BadInput
from harness.plan.files import shown
from harness.report.comparison.write import write_comparison
from harness.store.folders import locate
from harness.store.store import Store


def compare(a: PathLike, b: PathLike, *, out: PathLike | None = None, judge: bool = False) -> Comparison:
    """Compares run B with run A, and writes comparison.json, .md and .html beside B's report.

    With `judge`, B's evaluator also picks the better answer to each case. Else nothing is called.
    """
    first, second = (locate(Path(run), with_debug=False) for run in (a, b))
    with Store.open(first) as store_a, Store.open(second) as store_b:
        pair = RunPair(store_a, store_b)
        comparison = pair.comparison()
        if judge:
            comparison = with_judge(comparison, judge_pairs(first, second), pair.plan)
        folder = Path(out) if out else second
        try:
            folder.mkdir(parents=True, exist_ok=True)
            write_comparison(folder, pair.plan, comparison, pair.rows())
        except OSError as error:
            problem = (
                f"the comparison cannot be written here: {error.strerror}. Name another folder with --out."
            )
            raise BadInput.at(shown(folder), problem) from None
    return comparison
