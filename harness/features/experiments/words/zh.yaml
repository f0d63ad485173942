board:
  kind: 排行榜
  best: "最佳：{name}"
  no_best: 没有明确的最佳
  no_data: "所有变体都没有{metric}的数据。"
  beat_all: "{name} 领先于其余所有变体，{metric}为 {value}。"
  leads: "{name} 暂列第一，{metric}为 {value}。"
  tied: "{names} 与它分不出高下。"
  cheapest: "其中最便宜的是 {name}。"
  its_gap: "它与第一名的差距为 {gap}。"
  no_prices: 其中有的价格未知。
  untested: "它与 {names} 没有共同测得的用例。"
  leader_misses: "第一名未达到这些目标：{names}。"
  of_leader: "第一名的{metric}（n {n:,}；95% 区间：{interval}）"
  ranking: 排名
  variant: 变体
  against_leader: 对比第一名
  standing:
    leader: 第一
    tied: 差距不明
    behind: 落后
    dropped: 已淘汰
    untested: 无法比较
  gap: "{delta}（{interval}），p {p}"
  gap_in_points: "{delta} 个百分点（{interval}），p {p}"
  cost: 每千行费用
  latency: 耗时
  targets: 目标
  leaders_interval: 第一名的区间
  method: "落后是指与第一名的配对检验 p < {level}，已对所有两两比较做 Holm 校正。费用只计被测 Agent。"
  plot_cost: 质量与费用
  plot_latency: 质量与耗时
  cost_axis: 被测 Agent 每千行的费用
  latency_axis: 耗时中位数（秒）
  cases:
    heading: 逐条对比
    better: 得分高于第一名
    alike: 得分相同
    worse: 得分低于第一名
    unmeasured: 未测出
    counted: 计入变体
    split: "{n:,} 条用例在一个变体中通过，在另一个中不通过"
  runs: 各次运行
  spent: 已花费
  folder: 文件夹
  stopped: 已提前停止。各项数字只来自已运行的行，区间已考虑提前停止的影响。
  shared: "各次运行的用例不同。排名只依据它们共有且未改动的 {n:,} 个用例。"
  nothing_shared: 没有输入和标准答案都相同的共有用例，各个数字来自不同的用例。
  evaluators_differ: 评测 Agent 不同，由它评判的指标的差距未必来自被测 Agent。
  unmeasured: "{name} 有 {n:,} 行未能测量，未计入它的数字。"
  variant_note: "本次运行是一项实验中的变体 {name}。"
stop:
  behind: "已提前停止：{n:,} 个用例之后，已证实{metric}落后于 {rival}（p {p}）。"
  ahead: "已提前停止：{n:,} 个用例之后，已证实其余变体的{metric}都落后。"
  ahead_of_baseline: "已提前停止：{n:,} 个用例之后，已证实{metric}领先于基线（p {p}）。"
  figures: "各项数字来自 {total:,} 行中的 {n:,} 行，区间已考虑提前停止的影响。"
  compared: 区间和 p 值已考虑提前停止的影响。
  critical: 关键用例全部运行过，所以它们在数值中的比重高于在数据集中的比重。
page:
  split: 结果不一
