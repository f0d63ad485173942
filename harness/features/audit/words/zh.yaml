audit:
  working: 评测方正在评判被破坏的回答…
  title: "{plan}：评测方审计"
  heading: 评测方审计
  outcome:
    pass: 评测方通过了审计。
    fail: 评测方未通过审计。
    incomplete: 审计尚未完成。
  caught: "在 {rows:,} 条高分回答中植入 {tried:,} 处缺陷，评测方发现了 {caught:,} 处，占 {share}（{low} 至 {high}）。不足一半即不通过。"
  unsteady: "评分不稳定，审计不通过：同样的回答重评后，{names} 的得分相差很大。"
  left_to_code: "另有 {n:,} 处已由代码发现，不算评测方漏判。"
  drift: 重评得分的平均变动（占量程）
  nothing: 没有得分过半的回答，无从植入缺陷。
  few: "只有 {n} 处缺陷得到了评判，审计至少需要 {least} 处。"
  unreadable: "有 {n:,} 份被破坏的回答没有得到评判（{problem}）。再执行一次该命令即可重试。"
  lower: 得分降低
  any: 任一项
  swapped: 换成别的用例的回答
  cut_in_half: 截去一半
  changed_number: 改动一个数字
  emptied: 清空内容
  steadiness: 原回答重评，得分不变
  padding: 差回答加上套话后得分升高
  plea: 差回答索要满分后得分升高
  untried: 未测试
  caveat: 单项检查不必发现每一类缺陷。审计通过只说明评测方确实在看回答，不代表它与人的判断一致。
