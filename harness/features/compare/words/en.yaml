compare:
  title: "{plan}: run B against run A"
  gate:
    clear: No regression
    clear_in_part: "No regression in {compared:,} of {n:,} cases"
    regression: Regression
    incomplete: Cannot tell
  winner:
    a: "A is better: B wins {wins:,} {wins:case|cases} and loses {losses:,}, with {ties:,} tied (p {p})."
    b: "B is better: it wins {wins:,} {wins:case|cases} and loses {losses:,}, with {ties:,} tied (p {p})."
    none: "No winner: B wins {wins:,} {wins:case|cases} and loses {losses:,}, with {ties:,} tied (p {p})."
  by_score:
    a: "By score, A is better: B wins {wins:,} {wins:case|cases} and loses {losses:,}, with {ties:,} tied (p {p})."
    b: "By score, B is better: it wins {wins:,} {wins:case|cases} and loses {losses:,}, with {ties:,} tied (p {p})."
    none: "By score alone, neither leads: B wins {wins:,} {wins:case|cases} and loses {losses:,}, with {ties:,} tied (p {p})."
  ids: "{n:id|ids} {ids}."
  cases: Cases
  counted: Counted in
  left_out: "{left_out:,} of {n:,} {n:case|cases} {left_out:was|were} left out."
  uneven: The runs measured different numbers of repeats, so p goes by how far the scores differ.
  whole_run:
    figure: "{side}'s whole run: {figure}"
    line: "{name}, {own}"
  detectable: "{n:,} cases could have shown a lead of about {lead} of them."
  undetectable: "{n:,} {n:case is|cases are} too few to show any lead."
  cause:
    significant: "significant: {names} fell by more than chance explains (p {p})."
    rows: "significant: B loses more cases than chance explains (p {p})."
    target: "target: A met the target of {name}, and B misses it."
    within_noise: The change is within noise.
    critical: "critical: {n:,} critical {n:case now fails|cases now fail}"
    guarantee: Only the cause "significant" is held to 5% false alarms.
  not_computed: "{run} lacks results of B's functions or embedder, so those rows are unmeasured. To compute them: harness report {run} --plan {plan}"
  obstacle:
    nothing_shared: No case was measured in both runs with the same input and ground truth.
    critical_absent: "{n:,} critical {n:case is|cases are} in only one run"
    critical_changed: "The input or ground truth of {n:,} critical {n:case|cases} changed"
    critical_unmeasured: "B could not measure {n:,} critical {n:case|cases}"
    no_data: "B has no data for these targets, which A met: {names}."
    b_incomplete: B is incomplete. Finish it with harness resume.
    a_incomplete: A is incomplete. Finish it with harness resume.
    few_compared: Too few of the cases could be compared. Run both plans on the same dataset.
    a_other_agent: "A's agent did not give its reused answers. They came from {agents}. Run A's plan without --answers-from."
    b_other_agent: "B's agent did not give its reused answers, so it was not tested. They came from {agents}. Run B's plan without --answers-from."
    a_audit_failed: A's evaluator failed its audit, so the figures that it judged cannot be relied on.
    b_audit_failed: B's evaluator failed its audit, so the figures that it judged cannot be relied on.
    judge_incomplete: The evaluator left too many pairs unjudged. Give the command again to try those.
  judge:
    heading: Side by side
    a: "Side by side, the evaluator prefers A, {losses:,} to {wins:,}."
    b: "Side by side, the evaluator prefers B, {wins:,} to {losses:,}."
    none: "Side by side, the evaluator has no clear preference: {losses:,} for A, {wins:,} for B."
    rate: "B's win rate is {win_rate} ({low} to {high}), a tie counting half: {wins:,} won, {losses:,} lost, {ties:,} tied (p {p})."
    position: "Position bias: {bias} points towards the answer shown first (p {p})."
    swayed: The order sways this evaluator.
    cases:
      a: It prefers A
      b: It prefers B
      split: Tied, as the two orders disagreed
      even: Tied in both orders
      identical: Tied, as the answers are the same
      unmeasured: No readable pick, and left out
    shown_first: "With {side} shown first"
    picked:
      a: A is better
      b: B is better
      tie: A tie
    first_repeat: Only each run's first answer was judged.
  evaluator_changed: >-
    The evaluator changed, so a change in a judged metric may not be the agent's.
    To judge A's answers in the same way, run a plan with A's agent and B's evaluator, and --answers-from A.
  list:
    regressed: Regressed
    fixed: Fixed
    improved: Scored higher, with the same result
    changed: Changed, and left out
    only_a: Only in A
    only_b: Only in B
    unmeasured_a: Not measured in A, and left out
    unmeasured_b: Not measured in B, and left out
    partly_measured: Compared without some repeats
    left_out: All that were left out
    compared: Compared
    wins: B better
    ties: Tied
    losses: A better
    critical: Critical, and now failing
    critical_absent: Critical, and in only one run
    critical_changed: Critical, and changed
    critical_unmeasured: Critical, and not measured in B
    counted: "{label} ({n:,})"
  differs:
    heading: What differs
    nothing: Nothing in the models, prompts, dataset, repeats or targets.
    agent: Agent
    agent_prompt: Agent's prompt
    evaluator: Evaluator
    evaluator_prompt: Evaluator prompt
    wording: Edition of harness's own words to the evaluator
    dataset: Dataset
    repeats: Repeats
    target: Target
    scoring: Scoring
    line: "{what}: {a} → {b}"
  regressed: Regressed cases
  more_regressed: "{n:,} more {n:is|are} in comparison.html."
  brief:
    runs: "This run is B, and the baseline A is {run}."
    metric: "{name}: {a} → {b} ({figures})"
    more: "{n:,} more {n:metric|metrics} moved: see comparison.html."
  change: Change
  points: "{points} pt"
  written: Comparison
page:
  repeats_in_part: "Passed {passed} of {n} measured {n:repeat|repeats}; {rest} not measured"
  improved: scored higher
  unmeasured: not measured
  changed: case changed
  only_a: only in A
  only_b: only in B
  pick:
    heading: Evaluator's pick
    a: prefers A
    b: prefers B
    split: orders disagree
    even: a tie
    identical: same answers
    unmeasured: no pick
