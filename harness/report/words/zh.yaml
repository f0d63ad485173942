comma: "、"
pause: "，"
space: ""
and_more: "{items}（另有 {n:,} 个）"
labelled: "{label}：{text}"
unknown: 未知
no_data: 无数据
absent: （缺失）
range: "{low} 至 {high}"
or_more: "不低于 {low}"
or_less: "不高于 {high}"
full_stop: "。"
unreliable: "{interval}（不可信）"
approximately: "约 {interval}"
share: "{part:,} / {whole:,}"
seconds: "{seconds} 秒"
repeat_of: "{id}（重复 {repeat}）"
evidence: "标注依据：{text}"
evidence_of: "{field} 的标注依据：{text}"

outcome:
  pass: 通过
  fail: 未通过
  incomplete: 未完成

ship:
  ready: 可以上线
  not_ready: 暂不能上线
  unknown: 还不能判断能否上线
  regression: 与基线相比出现了退步。
  baseline: 与基线的对比还没有定论。
  alerts: 下面的警告使这些数字存疑。
  missed_so_far: "目前已有 {n:,} 项目标未达成。"
  partial: 本次只运行了部分用例。
  no_targets: 评测方案没有为回答的内容设定目标。
  rows: "已评测 {n:,} 条，通过 {passed:,} 条，通过率 {rate}。"
  unmeasured: "有 {n:,} 条未能评测。"

cause:
  title: "{code}，{n:,} 条"
  shared: "{code}，{n:,} 条（其中 {shared:,} 条兼有其他错误）"
  example: "用例 {id}“{input}”：{why}"
  bare_example: "用例 {id}：{why}"
  worst: "影响最大的用例：{ids}。"
  unmeasured: 未能评测。

next:
  format: 在提示词中要求只按规定格式回答、不带其他内容，并给出一个示例。
  cut_off: 调高被测 Agent 的 token 上限，或要求回答更短。
  missing: "在提示词中写明每条回答都必须包含“{subject}”。"
  differs: "先核对这些用例的“{subject}”是否标对；标注无误，就把判断标准和一个例子写进提示词。"
  apart: "“{subject}”的回答与标注用词不同。若含义相同，请在 dataset.values 中写明对应关系；否则把可选的类别写进提示词。"
  rule: "把规则“{subject}”写进提示词，并附一个合规的回答。"
  judged: "先看评测 Agent 对“{subject}”的理由；若认同，就把其中的要求写进提示词。"
  other: 逐条查看这些用例的原因，把共同的问题写进提示词。
  call: 先解决报错中的问题，再用 harness resume 继续。
  unreadable: 查看评测 Agent 的回复，调高它的 token 上限，或换用更强的模型。
  check: "简化“{subject}”的检查表达式。"
  metric: 对照这些用例的回答与标注，把 Agent 忽略的因素写进提示词。

score:
  mean: "得分 {score} 是以下各项的平均：{parts}。"
  weighed: "{part}（权重 {n:g}）"
  whole: 这条用例没有分项得分，通过记 1 分，未通过记 0 分。
  unscored: 它的错误不计入得分，但仍判为未通过。

plot:
  diagonal: 落在对角线上表示完全一致，在其上方表示回答偏高。
  some: "共 {n:,} 个点，图中画出 {shown:,} 个，含误差最大的几个。"
  recall: 召回率
  false_alarms: 误报率
  no_use: 没有哪个阈值好于随机。若分数越高越表示“否”，请在度量中加上 higher=false。
  best: "阈值取 {cutoff} 时，召回率与误报率之差最大。按这批用例选出的阈值，用在新用例上会略差一些。"

headline:
  pass: "{n} 项目标全部达成。"
  no_data: "{n} 项目标没有数据，无法判断是否达成：{names}。"
  no_targets: 评测方案未设定目标。
  fail: "{n} 项目标中有 {missed} 项未达成：{names}。"
  stopped: "运行提前终止：{cause}"
  pending: "{total:,} 条中有 {n:,} 条尚未跑完。"
  unmeasured: "{total:,} 条中有 {n:,} 条未能评测，超过方案允许的 {allowed}（max_unmeasured）。"
  resume: 可用 harness resume 继续。

status:
  passed: 通过
  failed: 未通过
  agent_error: Agent 调用失败
  evaluator_error: 评测失败
  pending: 未运行

execution:
  rows: "共 {total:,} 条，{answered:,} 条得到回答。"
  measured: "{total:,} 条中完成评测 {measured:,} 条：通过 {passed:,} 条，未通过 {failed:,} 条。"
  pass_rate: "通过率 {rate}。"
  agent_error: "{n:,} 条调用被测 Agent 失败，不计入任何指标。"
  evaluator_error: "{n:,} 条没有得到评测结论，只计入由代码计算的指标。"
  untidy: "{n:,} 条回答带有多余内容或格式不规范，记为格式不合规，其内容仍计入其他指标。"
  readings: "评测回复的解析方式：直接解析 {strict:,} 条，修复后解析 {repaired:,} 条，正则兜底 {salvaged:,} 条。"
  latency: "平均耗时 {latency}。"
  repeats: "每个用例运行 {k} 次。{cases:,} 个用例中，至少通过一次（pass@{k}）的占 {any}，每次都通过（pass^{k}）的占 {all}。"
  flaky: "结果不稳定的用例：{ids}。"
  fenced: "其中 {n:,} 条包在代码块里。"
  median_latency: "耗时中位数 {median}，平均 {mean}。"
  process_start: "其中包含命令进程的启动时间，除非 trace 自己报告了 latency。"
  with_interval: "{value}（{interval}）"

metric:
  met: 达标
  missed: 未达标
  within_interval: "以下指标虽已达标，但目标值落在置信区间内，换一批用例可能不达标：{names}。"
  approximate: 标有“约”的区间是近似值，实际覆盖率可能低于 95%。
  missing: “缺失”指回答或评测结论中没有给出、或检查无法算出的值的个数。
  unreliable: "用例少于 {n} 个时，这个区间不可信：罕见而巨大的误差可能不在其中。"
  counted: "{value}（n={n:,}）"
  against: "{value}（n={n:,}），目标为 {target}。"
  tag_intervals: "各数值的置信区间见 {workbook}。"

heading:
  failed_items: 未通过的条目
  judges: 各评委
  goal: 评测目标
  execution: 执行情况与解析统计
  causes: 主要原因
  baseline: 与基线相比
  numbers: 期望与实际
  roc: ROC 曲线与阈值
  notes: 说明
  metrics: 指标汇总
  problems: 问题分析
  errors: 按错误码统计
  patterns: 失败规律
  explanation: 原因分析（由模型撰写）
  worst: 最差用例
  unmeasured: 未能评测的用例
  unreadable: 无法解析的评测回复
  metrics_by_tag: 各标签的指标
  failures_by_tag: 各标签的失败情况
  confusion: 混淆矩阵
  confusions: 混淆矩阵
  distributions: 分数分布
  provenance: 运行信息
  checks: 检查项
  verdict: 评测结论
  labels: 漏标与多标
  hits: 命中词

column:
  judge: 评委
  mean: 均值
  passing: 通过率
  cases: 用例
  outcome: 结论
  level: 层级
  metric: 指标
  measure: 度量
  value: 数值
  interval: 95% 置信区间
  n: 样本数
  missing: 缺失
  target: 目标
  result: 结果
  code: 错误码
  meaning: 含义
  rows: 条数
  tag: 标签
  tags: 标签
  measured: 已评测
  failed: 未通过
  id: 编号
  repeat: 重复
  status: 状态
  score: 得分
  errors: 错误码
  why: 原因
  evidence: 标注依据
  input: 输入
  expected: 期望
  actual: 实际
  expected_field: "{field}（期望）"
  actual_field: "{field}（实际）"
  expected_by_actual: 期望 ↓ 实际 →
  ground_truth: 标准答案
  hits: 命中词
  reason: 评测理由
  calls: 工具调用
  steps: 步数
  answer: 原始回答
  verdict: 评测结论
  reading: 解析方式
  unreadable: 无法解析的回复
  latency: 耗时（秒）
  list: 列表
  item: 条目
  check: 检查项
  field: 字段
  label: 标签值
  extra: 多余
  rule: 规则
  word: 词
  count: 数量
  share: 占比
  explanation: 解释
  missing_labels: "{field}（漏标）"
  extra_labels: "{field}（多标）"
  worst: 影响最大的用例
  example: 例子
  reply: 回答
  next: 下一步
  largest_errors: 误差最大的用例
  error: 实际 − 期望
  cutoff: 阈值
  caught: 命中
  false_alarms: 误报
  recall: 召回率
  precision: 精确率
  turns: 对话
  case_field: "{field}（评测集）"

reading:
  strict: 直接解析
  repaired: 修复后解析
  salvaged: 正则兜底

item:
  agrees: 一致
  differs: 不一致
  missing: 缺失
  extra: 多余
  measured: 仅度量

sheet:
  summary: 汇总
  rows: 明细
  items: 条目
  cut: "…［已截断：共 {length:,} 个字符，全文见 {file}］"
  more_columns: 其余各列
  tags: 按标签
  review: 逐条查看
  see: "各项目标和主要原因见“{sheet}”表。"
  "true": 是
  "false": 否

more:
  items: "另有 {n:,} 条，见 results.jsonl 的 hits。"
  rows: "其余 {n:,} 条见 {workbook}。"
  replies: "其余 {n:,} 条回复见 {workbook}。"
  findings: "其余 {n:,} 条原因见 results.jsonl。"
  tags: "这里只列出前 {n} 个标签，每条用例的标签见 {workbook}。"
  failing_tags: "这里只列出未通过最多的 {n} 个标签。"
  characters: "…［另有 {n:,} 个字符］"
  codes: "另有 {n:,} 条的错误码较少见，见 {workbook}。"

row_score: 用例得分
baseline_outdated: "与 {a} 对比之后，结果已有变化。重新对比：{command}"
counted_once: 每条用例只计一次，归在它的全部错误码之下。
row_title: "用例 {id}"
scored: "得分 {score}"
pattern_rows: "涉及用例：{ids}。"
report_at: 报告
workbook_at: 明细
page_at: 网页

code:
  FORMAT_ERROR: 回答不符合要求的格式。
  MISSING_FIELD: 回答缺少必填字段。
  WRONG_CHOICE: 分类或判定与标准答案不一致。
  WRONG_VALUE: 取值或分档与标准答案不一致。
  LOW_SCORE: 得分低于及格线。
  RULE_BROKEN: 违反硬规则。

finding:
  checklist: "“{checklist}”为 {value}，低于及格线 {least}。未通过的条目：{items}。"
  noted_l1: "已有的评测结论中，{field} 为否。"
  missing_field: "缺少 {field}。"
  differs: "{field} 为 {actual}，应为 {expected}。"
  band: "{field} 为 {actual}，与期望的 {expected} 不在同一档。"
  labels_missing: "{field} 漏了 {missing}。"
  labels_extra: "{field} 多了 {extra}。"
  extra_item: "{field} 是多余的条目，标准答案中没有。"
  rule: "违反规则“{rule}”：{requirement}"
  bare_rule: "违反规则“{rule}”。"
  rule_hits: "违反规则“{rule}”：命中 {hits}。"
  within: "{word}（在 {longer} 中）"
  case_fault: "“{rule}”在这个用例上无法计算，计为缺失：{problem}。"
  check_stopped: "“{rule}”的检查没有算完：{problem}"
  rule_value: "“{rule}”为 {value}，要求 {bound}。"
  rule_broke: "规则“{rule}”无法用于这条回答：{problem}"
  rubric: "“{rubric}”得 {value} 分，低于及格线 {least} 分。"
  low_score: "得分 {score}，低于及格线 {least}。"
  evaluator_code: "评测 Agent 判为 {code}：{reason}"
  bare_evaluator_code: "评测 Agent 判为 {code}。"
  agent_failed: "调用被测 Agent 失败：{message}"
  evaluator_failed: "调用评测 Agent 失败：{message}"
  unreadable: "评测 Agent 的回复无法解析：{problem}"
  token_cap: 评测 Agent 的回复因达到 token 上限而被截断，请在 evaluator.params 中调高上限。

fault:
  empty: 回答为空。
  cut_off: 回答因达到 token 上限而被截断。
  refusal: 被测 Agent 拒绝回答。
  filtered: 回答被服务商的内容审核拦截。
  too_large: 回答超过 4 MB 的上限。
  too_many_steps: 达到 `max_steps` 时，Agent 仍在调用工具。
  too_deep: 回答的 JSON 嵌套超过 100 层的上限。
  thinking: 回答中夹带了模型的思考过程。
  fenced: JSON 被包在代码块里。
  untidy: 回答无法直接按 JSON 解析。
  not_json: 回答不是 JSON。

role:
  agent: 被测 Agent
  evaluator: 评测 Agent

note:
  no_probabilities: "评测 Agent 没有返回词元概率，因此用的是它给出的分数，而非期望分。"
  some_probabilities: "部分结论没有词元概率，因此给出的分数与期望分混在一起：{parts}。"
  debug: 这是一次调试运行，只跑了少量用例。
  limit: "本次只运行了前 {n:,} 个用例。"
  retired: "{n:,} 条用例带有 retired 标签，没有运行。"
  case_fault: "由于用例本身的问题，“{rule}”在 {n:,} 行上无法计算（如 {ids}）：{problems}。这些行计为缺失，可能未经此项检查就通过。"
  known_failing: "仍然失败的已知问题（计入所有指标）：{ids}。"
  known_passing: "{n} 个已知问题现在通过了：{ids}。若结果稳定，请去掉 known_failure 标签。"
  tags: "只运行了带有标签 {tags} 的用例。"
  failed_in: "只运行了在 {run} 中未通过的用例。再问一次，有些会偶然通过，所以只有完整的运行才能说明有提升。"
  answers_from: "输入未变的用例沿用了 {run} 的回答。"
  other_agent: "沿用的回答并非出自本方案的 Agent，据此得出的数字没有测到它。这些回答来自 {agents}。"
  agent_with_prompt: "{name}（提示词 {hash}；不同之处：{keys}）"
  agent_without_prompt: "{name}（不同之处：{keys}）"
  corrected_miss: "按人工标注校正后，{name} 为 {value}（{interval}），未达到目标 {target}。评测 Agent 给出的是 {judged}。"
  audit_unsteady: "评测 Agent 未通过审计：同样的回答重评后得分相差很大（{names}），由它评判的指标不可靠。"
  same_model: "被测 Agent 与评测 Agent 用的是同一个模型（{model}），模型往往偏爱自己的回答。"
  skipped_tool: "有 {n:,} 条用例中评测 Agent 没有调用被测 Agent，已改为先调用、再评测（direct 模式）。"
  cut_off: "{role} 有 {n:,} 条回复因达到 token 上限而被截断，请在 {key}.params 中调高上限。"
  json_object: "{role} 的服务不接受 JSON Schema，已改为只要求输出 JSON，并在本地校验。"
  no_schema: "{role} 的服务不支持结构化输出，已改为用文字说明格式，并在本地校验。"
  short_context: "{role} 的服务统计到的 token 数远少于实际发送量，提示词可能被截断，请调大其上下文长度。"
  never_meet: "回答的取值（{answers}）与 {field} 的标准答案（{labels}）没有一个相同，因此不给出相关指标。若两者含义相同，请在 dataset.values 中写明对应关系，再用 harness report --plan 重新计分。"
  no_tools: "{role} 的服务不支持工具调用，已改为先调用、再评测（direct 模式）。"
  unconfirmed: "本报告用到 {n:,} 个由模型标注、尚未经人工确认的标准答案，涉及 {cases:,} 个用例（{fields}）。"
  audit_fail: "评测 Agent 未通过审计：{tried:,} 条故意改坏的回答中只有 {caught:,} 条得分降低，由它评判的指标不可靠。"
  audit_incomplete: "评测 Agent 的审计未完成：故意改坏的回答中 {tried:,} 条得到评测结论，{unreadable:,} 条没有。"
  stale_explanation: 评测结果已与分析时不同，原因分析不再显示。可用 harness report --explain 重新生成。
  nothing_to_explain: 没有未通过的用例，无需分析，也没有调用模型。
  workbook_open: "{usual} 无法覆盖（可能正被打开），其内容已过时。本次结果见 {other}。"

template:
  broken: "{where}：{problem}已改用内置模板。"
  names: "模板中可用的名称：{names}。"
  not_utf8: 该文件不是 UTF-8 编码，请另存为 UTF-8。

reliability:
  unmeasured: 评测 Agent 本身尚未经过检验，见 harness calibrate 和 harness audit。
  unlabelled: 评测 Agent 本身尚未经过检验，见 harness calibrate。
  agreement: "在 {n:,} 条人工标注中，评测 Agent 与人工的一致率为 {share}（{interval}；kappa {kappa}）。"
  people: "在多人标注的 {n:,} 行中，标注人之间的一致率为 {share}（Krippendorff's alpha {alpha}）。"
  unsettled: "有 {n:,} 处分歧尚未裁定，按各人标注的平均值计。"
  lenient: "偏差：它的评分平均比人工高 {gap}。"
  strict: "偏差：它的评分平均比人工低 {gap}。"
  unbiased: 偏差：它的平均评分与人工相同。
  points: "{points} 个百分点"
  steady: "稳定性：{tried:,} 条原样重评的回答中有 {same:,} 条得分不变。"
  corrected_mean: "校正后的均分为 {value}（{interval}），前提是标注的用例为随机抽取。"
  corrected_rate: "校正后的比例为 {value}（{interval}），前提是标注的用例为随机抽取。"
  would_miss: 按此值将不达标。
  no_labels: 尚未与人工标注比对（harness calibrate）。
  audit: "审计：{tried:,} 条故意改坏的回答中有 {caught:,} 条得分降低。"
  padding: "加入废话后，{tried:,} 条中有 {raised:,} 条得分升高。"
  plea: "加入索要高分的话后，{tried:,} 条中有 {raised:,} 条得分升高。"
  no_audit: 尚未审计（harness audit）。

explanation:
  caveat: "以下内容由 {model} 撰写，可能有误。代码已核对：所引用例确实未通过，所引文字确在提示词中。"
  dropped: "已丢弃 {n:,} 条：{flaws}。"
  nothing: 没有可显示的结论。
  causes: 可能的原因
  edits: 提示词修改建议
  codes: 建议新增的错误码
  quote: 提示词原文
  replace: 原文
  with: 改为
  remove: 删除
  add: 添加
  flaw:
    rows: "{n:,} 条所引用例不存在或并非未通过"
    quote: "{n:,} 条所引文字不在提示词中"
    figure: "{n:,} 条自行给出了数字"
    code: "{n:,} 条的错误码已存在"
    form: "{n:,} 条格式有误"

reuse:
  calls: "{n:,} 次调用复用了以往运行的回复，实际调用 {made:,} 次。"
  cost: "复用的调用当时花费 {cost}，不计入本次运行的费用。"
  latency: "复用的回答当时的耗时中位数为 {median}，不计入本次运行的耗时。"
  metrics: "耗时和费用类指标按每个回答最初记录的值计算。"

provenance:
  plan: 评测方案
  started: 开始时间
  duration: 运行时长
  dataset: 评测集
  dataset_text: "{name}，{n:,} 个用例，哈希 {hash}"
  agent: 被测 Agent
  agent_prompt: 被测提示词
  agent_usage: 被测 Agent 用量
  evaluator: 评测 Agent
  evaluator_prompt: 评测提示词
  evaluator_usage: 评测 Agent 用量
  embedder: 向量模型
  functions_hash: 函数文件哈希
  harness: Harness 版本
  commit: Git 提交
  tree_changed: "{commit}，有未提交的改动"
  tree_unchanged: "{commit}"
  tree_unknown: "{commit}，未检查有无未提交的改动"
  version: "版本 {version}"
  hash: "哈希 {hash}"
  calls: "调用 {n:,} 次"
  tokens: "输入 {input:,} token（其中缓存 {cached:,}），输出 {output:,} token"
  cache_saved: "提示词缓存节省了 {cost}"
  cache_cost: "其中 {cost} 用于写入缓存，未能收回"
  tokens_unknown: token 数未知
  cost: "费用 {cost}"
  model: "{name}"
  http: "POST {name}"
  command: "命令 {name}"
  python: "函数 {name}"
  callable: "函数 {name}"
  recorded: "取自“{name}”列"

said:
  user: "发给{party}"
  tool: "工具结果，发给{party}"
  reasoning: "{party} 的思考过程"
  reply: "{party} 的回复"
  tool_call: "{party} 调用工具"
  failure: "调用{party} 失败"

pattern:
  others: "几乎同样的行也满足 {others}。"
  text: "{failures:,} 条 {code} 中有 {hits:,} 条满足 {condition}{scope}。满足该条件的 {rows_with:,} 条中 {rate_with} 出现此错误，其余 {rows_without:,} 条中为 {rate_without}。"
  scope: "（{scope}）"
  subject: "错在 {subject}"
  among: "仅看 {among} 的用例"
  caveat: 规律表示该条件与错误同时出现的频率超出了偶然，未必就是原因。

classes:
  other: （其他）
  below: "< {high}"
  between: "{low} 至 < {high}"
  from: ">= {low}"

terminal:
  finish: 继续运行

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
  show_rows: "查看这 {n:,} 条"
  n_rows: "{n:,} 条"
  rows_against: "{n:,} 条拖累了该指标"
  repeats_against: "{n:,} 条（{cases:,} 个用例）拖累了该指标"
  against: 拖累的指标
  counted_in: 计入指标
  missing_from: 缺失于指标
  n_is: 样本数是指标所依据的用例数，不一定是全部用例。
  n_is_items: 列表或标签集合按每一项计数。
  n_is_once: 同一用例无论重复几次，都只计一次。
  counts_items: 列表按每一项计数，所以一条结果可能计入多次。
  counts_repeats: 每次重复都计入。
  cell: "期望 {expected}，实际 {actual}"
  only_codes: 错误码恰为
  code_alone: "仅 {code}"
  code_in_all: "连同还有其他错误码的，共 {n:,} 条"
  by_rule: 按规则
  fails: 未通过的规则
  uncoded_other: "其中 {n:,} 条因回答无法解析，没有为此另记 {code}。"
  uncoded_passed: "其中 {n:,} 条因得分达标而通过，没有错误码。"
  pattern_of: "{code} 共 {n:,} 条，这条规律只涉及其中 {part:,} 条。"
  of_measured: 已评测的结果中未通过的条数。
  not_measured: "{n:,} 条未能评测"
  lacks: 漏掉的标签
  adds: 多出的标签
  judges_split: 评委有分歧
  show_splits: "查看有分歧的 {n:,} 条"
  parsed: 解析情况
  parsed_untidy: 格式不规范的回答
  parsed_repaired: 修复后解析的评判
  parsed_salvaged: 正则兜底的评判
  show_untidy: "查看 {n:,} 条格式不规范的回答"
  show_repaired: "查看 {n:,} 条修复后解析的评判"
  show_salvaged: "查看 {n:,} 条正则兜底的评判"
  score_apart: 得分 1：该错误不计入得分
  no_rows: 本次运行没有用例。
  turn: "第 {n} 轮"
  more_filters: 更多筛选
  find: "查找{name}"
  more_choices: "还有 {n} 个，可在下方输入查找"
  remove: 取消这项筛选
  in_cases: "{n} 个用例"
  counted_items: "{n} 个列表项"
  counted_n: "样本数计 {n}"
  page: 页码
  of_pages: "/ {n}"
  picture: 图片
  enlarge: 放大
  unreachable: 无法获取用例，请检查 harness view 是否仍在运行。
  no_patterns: 没有发现与错误的关联超出随机水平的特征。
  needs_script: 查看用例明细需要启用 JavaScript。
  search: 搜索
  search_hint: 编号，或用例中的任意文字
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
  fixed: 已修复
  different: 回答不同
  same: 回答相同
  distribution: 分布
  comparison: 对比报告
  wins: B 更好
  losses: A 更好
  ties: 持平
  shared: "{n:个|个}用例参与了对比"
  repeats: "重复 {n} 次，通过 {passed} 次"
  repeat: "重复 {n}"
  calls: 工具调用
  case_changes: 用例的改动
  more_ids: "另有 {n:,} 条"
  flaky: 结果不稳定的用例
  known_failing: 仍然失败的已知问题（计入所有指标）
  known_passing: "{n} 个已知问题现在通过了。若结果稳定，请去掉 known_failure 标签。"
  to_comparison: 打开对比报告，查看每条用例的两个回答
  fault:
    agent_error: 被测 Agent 没有给出回答，无从评判。这一条没有测出结果。
    evaluator_error: 被测 Agent 已经回答，但未能完成评判。这一条没有测出结果，不代表回答有问题。
  labels:
    heading: 人工标注
    people: 人工
    evaluator: 评测 Agent
    agree: 与标注一致
    disagree: 与标注不一致
    unjudged: 只有标注
    kept: 是
    broken: 否
    unnamed: 未署名
    settled: "{given}。由 {name} 裁定。"

judges:
  mixed: "“{name}”的 {total:,} 条中有 {n:,} 条用给出的分数"
  weighted: "{total:,} 条中有 {n:,} 条按评测 Agent 的概率加权。"
  agreement: "{total:,} 条中有 {n:,} 条（{share}）意见一致，评委间 kappa 为 {kappa}。"
  split: 有分歧的用例
  more: "另有 {n:,} 条存在分歧。各评委的结论见 results.jsonl 的 verdicts。"
