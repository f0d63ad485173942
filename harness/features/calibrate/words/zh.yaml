labels:
  share: "回答为“是”的条目所占的比例：{question}"
  sheet: 标注
  guide: 说明
  input: 输入
  truth: 参考答案
  pictures: 图片
  dialogue: 对话
  calls: 工具调用
  user: 用户
  agent: Agent
  tool: 工具
  answer: 回答
  check: 规则或评分标准
  level: 标注值
  meaning: 含义
  kept: 是
  broken: 否
  broken_means: 回答违反了这条规则。
  how: 请独立评判每条回答，并在黄色单元格中选择标注值。这些行是随机抽取的。如果标不完，请从上往下标：跳过难判的行会让结果产生偏差。
  see_guide: 各标注值的含义见“说明”工作表。
  written: "已随机抽取 {n:,} 行，写入 {file}。请从上往下填写黄色单元格，保存后执行："

calibrate:
  members: "评委（与人工最接近的在前）"
  n: 已标注行数
  agreement: 完全一致率
  kappa: 加权 kappa
  spearman: Spearman 相关系数
  bias: 偏差（大于 0 为偏松）
  evaluator_mean: 评测方均值（全部行）
  labels_alone: 人工均值（仅标注行）
  corrected: 人工均值（校正后）
  evaluator_rate: 评测方通过率（全部行）
  corrected_rate: 人工通过率（校正后）
  reviewers: 标注人
  people_n: 两人及以上标注的行数
  people_agreement: 标注人之间：完全一致率
  alpha: 标注人之间：Krippendorff's alpha
  doubtful: "第二队列的 {n:,} 行中，评测方与人工的一致率为 {share}。这些行不计入其他任何数字。"
  split: 有分歧
  few: 至少需要标注 3 条用例
  axes: 人工 ↓ 评测方 →
  worst: 分歧最大的用例
  human: 人工
  judge: 评测方
  why: 评测方的理由
  unlabelled: 已评判的行中还没有这一项的标注。
  random: 只有标注的行是随机样本（如 --sample 所抽取的），校正值才成立。
