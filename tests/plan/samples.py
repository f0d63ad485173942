"""One evaluation, written in English and in Chinese."""

PLAN = """\
---
dataset: cases.xlsx
agent:
  name: moderator
  model: openai/small
evaluator:
  model: anthropic/large
  prompt: prompts/judge.md
output:
  required: [should_filter, reason]
---
# 618 moderation

## Goal
Keep adverts out.

## Metrics
| Metric     | Measure                           | Target |
|------------|-----------------------------------|--------|
| Valid JSON | `format_compliance()`             | >= 98% |
| Precision  | `precision(should_filter)`        | >= 90% |
| Band       | `band_agreement(score, [60, 80])` | >= 80% |
| Clarity    | `judge(clarity)`                  | >= 4   |
| Short      | `rate(short_reason)`              |        |

## Errors
| Code         | Meaning                |
|--------------|------------------------|
| WRONG_REASON | The cause is mistaken. |
"""

PROMPT = """\
---
version: 1.10
mode: direct
---
## Role
You judge {{ agent.name }}.

## Hard rules
| Rule         | Requirement           | Check                      | Error        |
|--------------|-----------------------|----------------------------|--------------|
| short_reason | At most 40 letters.   | `len(output.reason) <= 40` | TOO_LONG     |
| same_cause   | It covers each cause. |                            | WRONG_REASON |

## Rubric: clarity
- 5: Plain at once.
- 3: Needs a second reading.
- 1: Cannot be followed.

Pass: 3

## Output schema
```json
{"type": "object", "properties": {"kept_facts": {"type": "integer"}}, "required": ["kept_facts"]}
```
"""

CHINESE_PLAN = """\
---
dataset：用例.xlsx
agent:
　model: openai/small
evaluator:
  model: anthropic/large
  prompt: 提示词\\评测.md
---
#内容审核
##一、目标
拦住广告。
##二、指标
｜指标｜度量｜目标｜
｜---｜---｜---｜
｜精确率｜precision（是否过滤）｜≥ 90％｜
｜分档｜band_agreement（总分，【60，80】）｜＞＝８０％｜
｜清晰度｜judge(“表达 清晰”)｜≥4分｜
｜简短｜rate(理由简短)｜—｜
##三、错误分类
| 错误码 | 含义 |
|---|---|
| 原因不符 | 结论对，原因错。 |
"""

CHINESE_PROMPT = """\
##硬规则
| 规则 | 要求 | 检查 | 错误码 |
|---|---|---|---|
| 理由简短 | 不超过 40 字 | `len（output.理由）≤ 40` | 过长 |
| 原因一致 | 覆盖标注的原因 | | 原因不符 |
##评分标准：表达 清晰
5 分：一读即懂
3分：需读两遍
1 分：无法理解
及格：3 分
"""


def english(plan=PLAN, prompt=PROMPT, **more):
    return {"plan.md": plan, "prompts/judge.md": prompt, **more}


def chinese(plan=CHINESE_PLAN, prompt=CHINESE_PROMPT):
    return {"plan.md": plan, "提示词/评测.md": prompt}


def edited(text, old, new):
    assert old in text
    return text.replace(old, new)


def with_metric(measure, target=""):
    """The plan, with one more metric on line 25."""
    return edited(PLAN, "\n\n## Errors", f"\n| Extra | `{measure}` | {target} |\n\n## Errors")
