from harness.checks.engine import compute
from harness.checks.syntax import ROW_NAMES, parse_check

ROW = {
    "input": {"items": ["帐篷", "睡袋"], "limit": "10", "none": []},
    "ground_truth": {"score": "64", "ok": "TRUE", "words": "晴、温度", "items": [{"id": 1}, {"id": 2}]},
    "metadata": {},
    "output": {"score": 64, "ok": True, "reason": "最低价！", "items": [{"id": 2}, {"id": 1}], "blank": None},
    "text": "今天晴，全网最低价 -1,234.5 元 SALE",
    "verdict": {"kept": 3},
    "latency": 1.5,
    "cost": None,
    "tools": [],
    "calls": [],
    "steps": 1,
    "banned": ("最低价", "ｓａｌｅ", "第一"),
}


def computed(text, /, **changes):
    return compute(parse_check(text, (*ROW_NAMES, "banned")), ROW | changes)
