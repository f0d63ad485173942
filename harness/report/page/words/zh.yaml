page:
  language: zh-Hans
  kind: 评测报告
  sections: 目录
  skip: 跳到用例明细
  theme: 切换深浅色
  breakdowns: 图表
  rows: 用例明细
  pass_rate: "通过率（已评测 {n:,} 条，95% 置信区间 {interval}）"
  trend: 趋势
  trend_of: "最近 {n} 次运行的通过率"
  was: "上次 {value}"
  against_target: 与目标对比
  legend_value: 数值
  legend_zone: 达标范围
  missing: "缺失 {n:,}"
  show_cases: "查看这 {n:,} 个用例"
  no_patterns: 没有发现与错误的关联超出随机水平的特征。
  needs_script: 查看用例明细需要启用 JavaScript。
  search: 搜索
  search_hint: 编号、输入、回答或原因
  any: 全部
  pattern: 失败规律
  pattern_number: "规律 {n}"
  order: 排序
  worst_first: 最差的在前
  dataset_order: 按数据集顺序
  clear: 清除筛选
  matching: "{shown} 条，共 {total} 条"
  no_match: 没有符合筛选条件的用例。
  left_out: "页面容量已满，有 {n} 条未收录（优先略去通过的用例）。完整结果见运行目录中的 results.xlsx。"
  previous: 上一页
  next: 下一页
  close: 关闭
  keys: "按 ← → 切换用例"
  transcript: 对话记录
  no_transcript: 这条用例没有发起任何调用。
  transcript_left_out: "页面容量已满，未收录这条对话记录。可用命令查看：harness show RUN {id}"
  explanation: 模型分析
  evidence: "标注依据：{text}"
  cited: 涉及用例
  no_thumbnail: 无缩略图
  metadata: 元数据
  expected_actual: 期望与实际
  empty: （空）
  laid_out: 格式化显示
  as_given: 显示原文
  run_a: 运行 A
  run_b: 运行 B
  change: 变化
  regressed: 变差
  fixed: 变好
  different: 回答不同
  same: 回答相同
  distribution: 分布
  comparison: 对比报告
  wins: B 更好
  losses: A 更好
  ties: 持平
  shared: 个用例在两次运行中都有
  repeats: "重复 {n} 次，通过 {passed} 次。此处显示其中有代表性的一次。"
