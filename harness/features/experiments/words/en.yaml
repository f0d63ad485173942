board:
  kind: Leaderboard
  best: "Best: {name}"
  no_best: No clear best
  no_data: "No variant has data for {metric}."
  beat_all: "{name} is ahead of every other variant, with {value} on {metric}."
  leads: "{name} leads, with {value} on {metric}."
  tied: "{names} cannot be told apart from it."
  cheapest: "The cheapest of these is {name}."
  its_gap: "Its gap to the leader is {gap}."
  no_prices: Their prices are not all known.
  untested: "No measured case is shared with {names}."
  leader_misses: "The leader misses these targets: {names}."
  of_leader: "the leader's {metric} (n {n:,}; 95% interval: {interval})"
  ranking: Ranking
  variant: Variant
  against_leader: Standing
  standing:
    leader: leader
    tied: no clear gap
    behind: behind
    dropped: dropped
    untested: not compared
  gap: "{delta} ({interval}), p {p}"
  gap_in_points: "{delta} pt ({interval}), p {p}"
  cost: Per 1,000 rows
  latency: Latency
  targets: Targets
  leaders_interval: the leader's interval
  method: "Behind means p < {level} in a paired test against the leader, after Holm's correction over all pairs. The cost is the agent's alone."
  plot_cost: Quality against cost
  plot_latency: Quality against latency
  cost_axis: The agent's cost for 1,000 rows
  latency_axis: Median latency in seconds
  cases:
    heading: Case by case
    better: Scored above the leader
    alike: Scored the same
    worse: Scored below the leader
    unmeasured: Not measured
    counted: Counted for
    split: "{n:,} {n:case passes|cases pass} in one variant and {n:fails|fail} in another"
  runs: Runs
  spent: Spent
  folder: Folder
  stopped: Stopped early. The figures are of the rows that ran, and their intervals allow for the stop.
  shared: "The runs' cases differ. They are ranked on the {n:,} that all of them hold unchanged."
  nothing_shared: No case is in every run with the same input and ground truth, so each figure is over other cases.
  evaluators_differ: The evaluators differ, so a gap in a judged metric may not be the agents'.
  unmeasured: "{name} could not measure {n:,} {n:row, which is|rows, which are} left out of its figures."
  variant_note: "This run is the variant {name} of an experiment."
stop:
  behind: "Stopped early: after {n:,} cases, {metric} was shown to be behind that of {rival} (p {p})."
  ahead: "Stopped early: after {n:,} cases, every other variant was shown to be behind on {metric}."
  ahead_of_baseline: "Stopped early: after {n:,} cases, {metric} was shown to be ahead of the baseline's (p {p})."
  figures: "The figures are of {n:,} of {total:,} rows, and the intervals allow for the stop."
  compared: The intervals and p-values allow for the stop.
  critical: Every critical case ran, so those weigh more in the values than in the dataset.
page:
  split: mixed results
