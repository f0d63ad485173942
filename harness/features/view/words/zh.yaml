view:
  plans: 评测方案
  report: 报告
  skip: 跳到正文
  trail: 当前位置
  tabs: 这次运行的页面
  problem: 无法显示
  failed: "harness 自身出错（{kind}），或这次运行已损坏。详情见终端。"
  not_found: 这个地址没有内容。这次运行可能已被移动或删除。
  workspace: 工作区
  no_runs: reports/ 下还没有运行记录。运行一开始就会出现在这里。
  not_run: 尚未运行
  left_out: 未列出的运行
  in_progress: 进行中
  running: 运行中
  interrupted: 已中断
  no_report: 尚无报告
  finished: "条已完成，共 {n:,} 条"
  begun: "条已开始，共 {n:,} 条"
  counted: "条已统计，共 {n:,} 条"
  spent: "目前已花费 {cost}。"
  latest_failures: 最近未通过的用例
  latest: 最近一次运行
  latest_in_part: 最近一次运行（仅部分用例）
  latest_leader: "最近一次实验，{name} 领先"
  in_part: 仅部分用例
  n_runs: "{n:,} 次运行"
  pass_rate: 通过率
  trends: 趋势
  trend_note: "从左到右由旧到新，最多显示最近 {most} 次运行。实验以领先的变体为代表，只跑了部分用例的运行不计入。变化是否出于偶然，请用对比来判断。"
  incomplete_run: 未完成的运行
  figures: 数据
  changed: 改动
  change: {prompt: 提示词, model: 模型, agent: 被测 Agent, dataset: 评测集, evaluator: 评测 Agent}
  letter: {prompt: 词, model: 模, agent: 测, dataset: 集, evaluator: 评}
  runs: 运行记录
  run: 运行
  made_by: 被测 Agent
  cost: 费用
  experiment: "实验 {name}：{n} 个变体的排行榜"
  choose: "选择 {name}"
  compare: 对比
  compare_hint: 选两次运行看对比，选更多看排行榜。
  choose_runs: "请选择 2 到 {most} 次运行。"
  against_previous: 与上一次对比
  leaderboard: 排行榜
  swap: 交换 A 和 B
  rank_by: 排名依据
  as_planned: 按方案的设定
  one_case: 查看用例的历次结果
  across_runs: 历次结果
  correct_truth: 改正标准答案
  show: 查看
  case: "用例 {id}"
  no_case: 这个方案的运行里都没有这个编号的用例。
  in_each_run: 历次结果
  own_plans: 最新的在前，各按当次运行的方案评分。
  case_differed: 这次运行里，该用例的输入或标准答案与现在不同。
  newer: 较新的运行
  older: 较早的运行
  unscored: 这次运行的评测集自带检查，服务器不会抢先计算它们。运行结束后显示各条用例。
  still_running: 本页会跟随运行自动更新。运行结束后显示指标和筛选。
  waiting: 其中有运行尚未结束。结束后本页会自动显示。
  preparing: 正在准备筛选、搜索和图表。在此之前，按评测集顺序列出全部用例。
  comparing: 正在对比这些运行。
  prepared: "已完成 {n:,} 条。"
  outdated: 本页生成之后，标注或备注有了变化，正在重新生成。
  ready: 页面已就绪，点此显示。
  unreached: 服务没有响应，本页不是最新的。如果服务已重启，请打开它的新地址。
  rescored: 这次运行的文件里的数字与此处不同：那些文件是按另一个方案或由另一个版本生成的。此处按它自己的方案评分，与对比时一致。

refused:
  token: 请打开 `harness view` 打印的完整地址。它每次启动都会换一个令牌。
  host: 本服务不使用这个主机名。请打开 `harness view` 打印的地址。
  origin: 不接受来自其他网站的请求。
  path: 不接受这个路径。
  size: 请求超过了 1 MB 的上限。
