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
  by_score:
    a: "按得分，A 更好：B 胜 {wins:,} 条，负 {losses:,} 条，平 {ties:,} 条（p {p}）。"
    b: "按得分，B 更好：胜 {wins:,} 条，负 {losses:,} 条，平 {ties:,} 条（p {p}）。"
    none: "只看得分则分不出高下：B 胜 {wins:,} 条，负 {losses:,} 条，平 {ties:,} 条（p {p}）。"
  ids: "编号 {ids}。"
  cases: 用例
  counted: 计入指标
  left_out: "{n:,} 条用例中有 {left_out:,} 条未参与对比。"
  uneven: 两次运行测出的重复次数不同，因此 p 按得分差距的大小计算。
  whole_run:
    figure: "{side} 的整次运行：{figure}"
    line: "{name}，{own}"
  detectable: "{n:,} 条用例大约能看出 {lead} 的净胜差距。"
  undetectable: "{n:,} 条用例太少，看不出任何差距。"
  cause:
    significant: "显著退步：{names} 的下降超出了随机波动（p {p}）。"
    rows: "显著退步：B 落败的用例之多超出了随机波动（p {p}）。"
    target: "目标失守：{name} 在 A 中达标，在 B 中未达标。"
    within_noise: 这一变化在随机波动范围内。
    critical: "有 {n:,} 条关键用例现在不通过"
    guarantee: 只有“显著退步”这一项保证误报率不超过 5%。
  not_computed: "{run} 缺少 B 的函数或向量模型的结果，这些行没有测出结果。补算：harness report {run} --plan {plan}"
  obstacle:
    nothing_shared: 没有一条用例在两次运行中都测出结果，且输入和标注都相同。
    critical_absent: "有 {n:,} 条关键用例只出现在一次运行中"
    critical_changed: "有 {n:,} 条关键用例的输入或标注变了"
    critical_unmeasured: "B 未能测出 {n:,} 条关键用例"
    no_data: "这些目标 A 已达成，B 却没有数据：{names}。"
    b_incomplete: B 尚未完成，请用 harness resume 跑完。
    a_incomplete: A 尚未完成，请用 harness resume 跑完。
    few_compared: 能对比的用例太少。请让两个方案跑同一份评测集。
    a_other_agent: "A 沿用的回答并非出自它的 Agent，而是来自 {agents}。请去掉 --answers-from 重跑 A 的方案。"
    b_other_agent: "B 沿用的回答并非出自它的 Agent，而是来自 {agents}，因此没有测到它。请去掉 --answers-from 重跑 B 的方案。"
    a_audit_failed: A 的评测方未通过审计，由它评判的数字不可靠。
    b_audit_failed: B 的评测方未通过审计，由它评判的数字不可靠。
    judge_incomplete: 评测方未能评判的用例过多。再执行一次该命令即可重试这些用例。
  judge:
    heading: 两两对比
    a: "两两对比，评测方认为 A 更好（{losses:,} 比 {wins:,}）。"
    b: "两两对比，评测方认为 B 更好（{wins:,} 比 {losses:,}）。"
    none: "两两对比，评测方分不出高下（选 A {losses:,} 条，选 B {wins:,} 条）。"
    rate: "B 的胜率为 {win_rate}（{low} 至 {high}，平局算半胜）：胜 {wins:,} 条，负 {losses:,} 条，平 {ties:,} 条（p {p}）。"
    position: "位置偏差：偏向先出现的回答 {bias} 个百分点（p {p}）。"
    swayed: 该评测方会受先后顺序影响。
    cases:
      a: 认为 A 更好
      b: 认为 B 更好
      split: 交换顺序后结论不同，记为平局
      even: 两种顺序下都是平局
      identical: 回答相同，记为平局
      unmeasured: 没有得到可读的结论，未计入
    shown_first: "{side} 在前时"
    picked:
      a: A 更好
      b: B 更好
      tie: 平局
    first_repeat: 只评判了每次运行的第一个回答。
  evaluator_changed: 评测方变了，由模型评判的指标如有变化，未必是被测 Agent 造成的。要用同样的方式评判 A 的回答，请用 A 的 Agent 和 B 的评测方组成方案，加 --answers-from A 再跑一次。
  list:
    regressed: 变差
    fixed: 已修复
    improved: 得分提高，通过与否未变
    changed: 用例已改动，未参与对比
    only_a: 只在 A 中
    only_b: 只在 B 中
    unmeasured_a: A 未测出，未参与对比
    unmeasured_b: B 未测出，未参与对比
    partly_measured: 已对比，但缺少部分重复
    left_out: 未参与对比的全部用例
    compared: 已对比
    wins: B 更好
    ties: 持平
    losses: A 更好
    critical: 现在不通过的关键用例
    critical_absent: 只在一次运行中的关键用例
    critical_changed: 已改动的关键用例
    critical_unmeasured: B 未测出的关键用例
    counted: "{label}（{n:,} 条）"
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
page:
  repeats_in_part: "测出 {n} 次，通过 {passed} 次；另有 {rest} 次未测出"
  improved: 得分提高
  unmeasured: 未测出
  changed: 用例已改动
  only_a: 只在 A 中
  only_b: 只在 B 中
  pick:
    heading: 评测方的选择
    a: 选 A
    b: 选 B
    split: 换序后不一致
    even: 平局
    identical: 回答相同
    unmeasured: 没有结论
  # An English page has the codes themselves.
  code:
    FORMAT_ERROR: 格式错误
    MISSING_FIELD: 缺少字段
    WRONG_CHOICE: 判定错误
    WRONG_VALUE: 取值错误
    LOW_SCORE: 得分过低
    RULE_BROKEN: 违反规则
    CALL_FAILED: 调用失败
    TIMEOUT: 调用超时
    UNREACHABLE: 无法连接
    RATE_LIMITED: 遭到限流
    REFUSED_REQUEST: 请求被拒
    CONTEXT_OVERFLOW: 超出上下文
    NO_TOOLS: 不支持工具
    NO_VERDICT: 没有结论
    UNREADABLE_VERDICT: 结论无法解析
    TOO_MANY_ITEMS: 条目过多
