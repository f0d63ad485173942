view:
  plans: Plans
  report: Report
  skip: Skip to the content
  trail: Where you are
  tabs: Screens of this run
  problem: This cannot be shown
  failed: "harness itself failed ({kind}), or the run is damaged. The terminal has the details."
  not_found: There is nothing at this address. The run may have been moved or deleted.
  workspace: Workspace
  no_runs: There is no run under reports/ yet. Runs appear here as soon as they begin.
  not_run: Not run yet
  left_out: Left out
  in_progress: In progress
  running: Running
  interrupted: Interrupted
  no_report: No report yet
  finished: "of {n:,} {n:row|rows} finished"
  begun: "of {n:,} {n:row|rows} begun"
  counted: "of {n:,} {n:row|rows} counted so far"
  spent: "{cost} spent so far."
  latest_failures: The latest rows that did not pass
  latest: Latest run
  latest_in_part: Latest run, of some cases only
  latest_leader: "Latest experiment, led by {name}"
  in_part: some cases only
  n_runs: "{n:,} {n:run|runs}"
  pass_rate: Pass rate
  trends: Trends
  trend_note: "Oldest on the left, and at most the last {most} runs. An experiment stands for its leader, and runs of some cases only are left out. To tell a change from chance, compare the runs."
  incomplete_run: incomplete run
  figures: Figures
  changed: Changed
  change: {prompt: prompt, model: model, agent: agent, dataset: dataset, evaluator: evaluator}
  letter: {prompt: P, model: M, agent: A, dataset: D, evaluator: E}
  runs: Runs
  run: Run
  made_by: Agent
  cost: Cost
  experiment: "Experiment {name}: the leaderboard of {n} variants"
  choose: "Choose {name}"
  compare: Compare
  compare_hint: Choose two runs for a comparison, or more for a leaderboard.
  choose_runs: "Choose from 2 to {most} runs."
  against_previous: Compare with the run before
  leaderboard: Leaderboard
  swap: Swap A and B
  rank_by: Rank by
  as_planned: the plan's choice
  one_case: One case across runs
  across_runs: Across runs
  correct_truth: Correct the ground truth
  show: Show
  case: "Case {id}"
  no_case: No run of this plan has a case with that ID.
  in_each_run: In each run
  own_plans: The newest is first. Each is scored by its own run's plan.
  case_differed: The case had another input or ground truth in this run.
  newer: Newer runs
  older: Older runs
  unscored: This run's dataset wrote Checks of its own, which the server does not try first. Its rows come when it ends.
  still_running: This page follows the run. The metrics and the filters come when it ends.
  waiting: One of these runs is still going. This page follows when it ends.
  preparing: Filters, search and charts are being prepared. Until then, all rows are listed in the dataset's order.
  comparing: The runs are being compared.
  prepared: "{n:,} {n:row is|rows are} done."
  outdated: Labels or notes have changed since this page was drawn. It is being drawn again.
  ready: The page is ready. Show it.
  unreached: "The server does not answer, so this page is not up to date. If it was started again, open its new address."
  rescored: "The figures in this run's files are not these: they were written under another plan or by another version. Here it is scored by its own plan, as in a comparison."

refused:
  token: Open the whole address that `harness view` printed. It has a new token each time that it starts.
  host: This server does not go by that name. Open the address that `harness view` printed.
  origin: Requests from other sites are refused.
  path: This path is refused.
  size: This request is larger than the limit of 1 MB.
