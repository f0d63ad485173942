compare:
  title: "{plan}：运行 B 对比运行 A"
  gate:
    clear: 没有显著退步
    clear_in_part: "{n:,} 条用例中已对比的 {compared:,} 条没有显著退步"
    regression: 出现退步
    incomplete: 无法判断
  winner:
    a: "A 更好：B 胜 {wins:,} 条，负 {losses:,} 条，平 {ties:,} 条（p {p}）。"
    b: "B 更好：胜 {wins:,} 条，负 {losses:,} 条，平 {ties:,} 条（p {p}）。"
    none: "分不出高下：B 胜 {wins:,} 条，负 {losses:,} 条，平 {ties:,} 条（p {p}）。"
  left_out: "{n:,} 条用例中有 {left_out:,} 条未参与对比。"
  uneven: 两次运行测出的重复次数不同，因此 p 按得分差距的大小计算。
  whole_run:
    figure: "整次运行：{figure}"
    line: "{name}，{side} 的{own}"
  detectable: "{n:,} 条用例大约能看出 {lead} 的净胜差距。"
  undetectable: "{n:,} 条用例太少，看不出任何差距。"
  cause:
    significant: "significant：{names} 的下降超出了随机波动（p {p}）。"
    rows: "significant：B 落败的用例之多超出了随机波动（p {p}）。"
    target: "target：{name} 在 A 中达标，在 B 中未达标。"
    within_noise: 这一变化在随机波动范围内。
    critical: "critical：这些关键用例现在不通过：{ids}。"
    guarantee: 只有 significant 这一项保证误报率不超过 5%。
  not_computed: "{run} 缺少 B 的函数或向量模型的结果，这些行没有测出结果。补算：harness report {run} --plan {plan}"
  obstacle:
    nothing_shared: 没有一条用例在两次运行中都测出结果，且输入和标注都相同。
    critical_absent: "这些关键用例只出现在一次运行中：{ids}。"
    critical_changed: "这些关键用例的输入或标注变了：{ids}。"
    critical_unmeasured: "B 未能测出这些关键用例：{ids}。"
    no_data: "这些目标 A 已达成，B 却没有数据：{ids}。"
    b_incomplete: B 尚未完成，请用 harness resume 跑完。
    a_incomplete: A 尚未完成，请用 harness resume 跑完。
    few_compared: 能对比的用例太少。请让两个方案跑同一份评测集。
    a_other_agent: "A 沿用的回答并非出自它的 Agent，而是来自 {agents}。请去掉 --answers-from 重跑 A 的方案。"
    b_other_agent: "B 沿用的回答并非出自它的 Agent，而是来自 {agents}，因此没有测到它。请去掉 --answers-from 重跑 B 的方案。"
    a_audit_failed: A 的评测方未通过审计，由它评判的数字不可靠。
    b_audit_failed: B 的评测方未通过审计，由它评判的数字不可靠。
    judge_incomplete: 评测方未能评判的用例过多。再执行一次该命令即可重试这些用例。
  judge:
    a: 两两对比，评测方认为 A 更好。
    b: 两两对比，评测方认为 B 更好。
    none: 两两对比，评测方分不出高下。
    rate: "B 的胜率为 {win_rate}（{low} 至 {high}，平局算半胜）：胜 {wins:,} 条，负 {losses:,} 条，平 {ties:,} 条（p {p}）。"
    position: "位置偏差：偏向先出现的回答 {bias} 个百分点。有 {splits:,} 条用例在交换顺序后结论不同，记为平局。"
    swayed: 该评测方会受先后顺序影响。
    prefers: "认为 {side} 更好的用例：{ids}。"
    unmeasured: "有 {n:,} 条用例没有得到可读的结论，未计入。"
  evaluator_changed: 评测方变了，由模型评判的指标如有变化，未必是被测 Agent 造成的。要用同样的方式评判 A 的回答，请用 A 的 Agent 和 B 的评测方组成方案，加 --answers-from A 再跑一次。
  list:
    regressed: 变差
    fixed: 变好
    changed: 用例已改动，未参与对比
    only_a: 只在 A 中
    only_b: 只在 B 中
    unmeasured_a: A 未测出，未参与对比
    unmeasured_b: B 未测出，未参与对比
    partly_measured: 已对比，但缺少部分重复
    line: "{label}（{n:,}）：{ids}"
  differs:
    heading: 两次运行的差别
    nothing: 模型、提示词、评测集、重复次数和目标都相同。
    agent: 被测 Agent
    agent_prompt: Agent 提示词
    evaluator: 评测模型
    evaluator_prompt: 评测提示词
    wording: harness 对评测 Agent 的措辞版本
    dataset: 评测集
    repeats: 重复次数
    target: 目标
    scoring: 计分设置
    line: "{what}：{a} → {b}"
  regressed: 变差的用例
  more_regressed: "另有 {n:,} 条，见 comparison.html。"
  brief:
    runs: "本次运行为 B，基线 A 为 {run}。"
    metric: "{name}：{a} → {b}（{figures}）"
    more: "另有 {n:,} 项指标有变化，见 comparison.html。"
  change: 变化
  points: "{points} 个百分点"
  written: 对比报告
