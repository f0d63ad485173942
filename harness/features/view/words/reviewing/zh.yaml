review:
  label: 标注
  agreement: 一致性
  truth: 标准答案
  who: 谁来标注？
  why_name: 标注按人分别保存，这样既能看到评测方与人工是否一致，也能看到标注人之间是否一致。
  name: 你的名字
  start: 开始标注
  go_on: 或继续使用
  as: "标注人：{name}"
  rename: 换一个名字标注
  queues: 队列
  done: "已标注 {n:,} 行"
  done_of: "已标注 {n:,} / {total:,} 行"
  case: "用例 {name}"
  rule: 回答遵守了这条规则吗？
  rubric: 符合哪一档？
  checklist: 请逐条回答
  when: 适用条件
  typed: "输入 {low} 到 {high} 的整数，再按回车"
  key: "按 {key} 键"
  missed: "评测方判为“否”的条目：{items}"
  you: 你
  blind: 作答之后才会显示评测方的结论。
  prompt: 评测提示词全文
  undo: 撤销
  onward: 下一行
  again: 你在第二队列里标注过这一行，现在随机样本也抽到了它。可以沿用那些标注，也可以重新作答。
  count: 沿用并计入样本

queue:
  random: 随机样本
  doubtful: 有分歧或拿不准
  random_is: 随时可以停下，一般标 20 到 100 行。不能跳行，否则校正后的分数会有偏差。
  doubtful_is: 这个队列的标注可用于调优评测提示词，不计入校正后的分数。
  split: 评委在这一行上有分歧。
  unsure: 评测方对这一行拿不准。
  finished: 这个队列已全部标完
  finished_is: 所有标注都已随这次运行保存。
  empty: 这个队列是空的
  random_empty: 这次运行没有任何一行得到评测结论。
  doubtful_empty: "评委没有分歧，也没有拿不准的行。要看出这些，需要使用 panel、samples、repeats 或 scores: expected。"
  see: 查看一致性

none:
  unjudged: 没有需要标注的内容
  unjudged_is: 这个方案的回答不由模型评判：它没有评分标准、清单，也没有不带检查的规则。
  running: 这次运行还在进行
  running_is: 运行结束后才能标注。在此之前，已评判的行不是它的随机样本。
  reading: 正在读取整次运行
  reading_is: "已读取 {done:,} 行，共 {total:,} 行。读完后本页会自动继续，其间可以先标注随机样本。"
  unlabelled: 这次运行还没有人工标注
  unlabelled_is: 标注 20 行以上后，这里会显示评测方与人工有多一致，以及人工会打多少分。

save:
  saving: 正在保存…
  saved: 已保存
  away: 服务器没有响应。请不要关闭本页，它会自动重试。
  token: 服务器已重新启动。请在另一个标签页打开它的新地址，本页会自动继续。
  failed: 未完成：
  again: 重试

agree:
  title: 一致性
  rows: "{n:,} 行"
  judge: 评测方与人工
  people: 标注人之间
  same: "{n:,} 行中有 {share} 完全一致（{interval}）"
  same_people: "{n:,} 行中有 {share} 完全一致"
  alpha: Krippendorff's alpha
  alpha_within: "Krippendorff's alpha（95% 区间：{interval}）"
  within: "95% 区间：{interval}"
  alone: 需要第二位标注人标注相同的行。
  by_judge: "评测方给出的是 {value}"
  more: 全部数字，以及评测方的分歧所在
  disputes: 标注人之间的分歧
  settle: "裁定 {n:,} 处分歧"
  open: 未裁定
  settled: 已裁定
  settled_by: "{name} 裁定"
  settled_of: "已裁定 {n:,} / {total:,} 行"
  how: 请给出最终采用的标注。各人原有的标注保持不变，裁定后会显示评测方的结论。
  stale: 这次运行的报告文件写出之后，标注又有了变动。
  write: 重新生成报告

truth:
  title: 改正标准答案
  how: 改正先汇总在这里，再一起写入评测集的下一个版本。不会覆盖任何文件，这次运行的数字也不会变。
  wrong: 有误？去改正
  id: 用例 id
  open: 打开
  unknown: 这次运行没有用例“{id}”。
  lacking: 这条用例没有标准答案。请直接在评测集中添加。
  why: 新标注的依据（将替换原标注的依据）
  keep: 保存改正
  withdraw: 撤回
  corrected: "已改正 {n:,} 条用例"
  write: 写出评测集的下一个版本
  write_is: 以方案当前指定的评测集为基础。
  is_written: 已写出
  written: "{file} 在 {old} 的基础上改正了 {n:,} 条用例。要使用它，请在方案中指定。"
  suspects: 与标准答案不符的回答
  suspects_are: 有误的可能是回答，也可能是标准答案。这里只列出靠前的用例，其他用例可按 id 打开。
