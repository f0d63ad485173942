compare:
  title: "{plan}: run B against run A"
  gate:
    clear: No regression
    regression: Regression
    incomplete: Cannot tell
  winner:
    a: "A is better: B wins {wins:,} {wins:case|cases} and loses {losses:,}, with {ties:,} tied (p {p})."
    b: "B is better: it wins {wins:,} {wins:case|cases} and loses {losses:,}, with {ties:,} tied (p {p})."
    none: "No winner: B wins {wins:,} {wins:case|cases} and loses {losses:,}, with {ties:,} tied (p {p})."
  detectable: "{n:,} cases could have shown a lead of about {lead} of them."
  undetectable: "{n:,} {n:case is|cases are} too few to show any lead."
  cause:
    significant: "significant: {names} fell by more than chance explains (p {p})."
    target: "target: A met the target of {name}, and B misses it."
    within_noise: The change is within noise.
    critical: "critical: these critical cases now fail: {ids}."
    guarantee: Only the cause "significant" is held to 5% false alarms.
  obstacle:
    nothing_shared: No case was measured in both runs with the same input and ground truth.
    critical_absent: "These critical cases are in only one run: {ids}."
    critical_changed: "The input or ground truth of these critical cases changed: {ids}."
    critical_unmeasured: "B could not measure these critical cases: {ids}."
    no_data: "B has no data for these targets, which A met: {ids}."
    b_incomplete: B is incomplete. Finish it with harness resume.
    judge_incomplete: The evaluator left too many pairs unjudged. Give the command again to try those.
  judge:
    a: Side by side, the evaluator prefers A.
    b: Side by side, the evaluator prefers B.
    none: Side by side, the evaluator prefers neither.
    rate: "B's win rate is {win_rate} ({low} to {high}), a tie counting half: {wins:,} won, {losses:,} lost, {ties:,} tied (p {p})."
    position: "Position bias: {bias} points towards the answer shown first. The two orders disagreed on {splits:,} {splits:case, which is a tie|cases, which are ties}."
    swayed: The order sways this evaluator.
    prefers: "It prefers {side} on: {ids}."
    unmeasured: "{n:,} {n:case|cases} got no readable pick, and {n:is|are} left out."
  evaluator_changed: >-
    The evaluator changed, so a change in a judged metric may not be the agent's.
    To judge A's answers in the same way, run B's plan with --answers-from A.
  list:
    regressed: Regressed
    fixed: Fixed
    changed: Changed, and left out
    only_a: Only in A
    only_b: Only in B
    line: "{label} ({n:,}): {ids}"
  differs:
    heading: What differs
    nothing: Nothing in the models, prompts or dataset.
    agent: Agent
    agent_prompt: Agent's prompt
    evaluator: Evaluator
    evaluator_prompt: Evaluator prompt
    wording: Edition of harness's own words to the evaluator
    dataset: Dataset
    line: "{what}: {a} → {b}"
  change: Change
  points: "{points} pt"
  written: Comparison
