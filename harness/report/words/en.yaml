# {name} is a fact. {n:row|rows} is the first word where n is 1, and else the second.
comma: ", "
pause: ", "
space: " "
and_more: "{items} and {n:,} more"
labelled: "{label}: {text}"
unknown: unknown
no_data: no data
absent: (missing)
range: "{low} to {high}"
or_more: "{low} or more"
or_less: "{high} or less"
full_stop: "."
unreliable: "{interval} (unreliable)"
approximately: "about {interval}"
share: "{part:,} of {whole:,}"
seconds: "{seconds} s"
repeat_of: "{id} (repeat {repeat})"
evidence: "Evidence for the label: {text}"
evidence_of: "Evidence for {field}: {text}"

outcome:
  pass: Pass
  fail: Fail
  incomplete: Incomplete

ship:
  ready: Ready to ship
  not_ready: Not ready to ship
  unknown: Cannot tell whether it can ship
  regression: It has regressed against the baseline.
  baseline: The comparison with the baseline is not settled.
  alerts: The warning below puts the figures in doubt.
  missed_so_far: "So far {n:,} {n:target is|targets are} missed."
  partial: Only some of the cases were run.
  no_targets: The plan sets no target for what the answers say.
  rows: "{passed:,} of {n:,} measured {n:row|rows} passed, which is {rate}."
  unmeasured: "{n:,} {n:row was|rows were} not measured."

cause:
  title: "{code} in {n:,} {n:row|rows}"
  shared: "{code} in {n:,} {n:row|rows} ({shared:,} with other codes too)"
  example: "Row {id}, “{input}”: {why}"
  bare_example: "Row {id}: {why}"
  worst: "These cases hurt it most: {ids}."
  unmeasured: The row could not be measured.

next:
  format: Tell the agent to reply in the required format and with nothing around it, and show it one such reply.
  cut_off: Raise the agent's token cap, or ask for a shorter answer.
  missing: "Name {subject} in the agent's prompt as a field that every answer must have."
  differs: "Check the labels of {subject} in these rows. If they are right, put the rule behind them and an example in the agent's prompt."
  apart: "The answers and the labels of {subject} are in different words. If they mean the same, map the labels in dataset.values. If not, name the classes in the agent's prompt."
  rule: "State the rule “{subject}” in the agent's prompt, with an answer that keeps it."
  judged: "Read the evaluator's reasons for “{subject}”. If you agree, add what they ask for to the agent's prompt."
  other: Read these rows' reasons, and add what they have in common to the agent's prompt.
  call: Put right what the message names, then use harness resume.
  unreadable: Read the evaluator's replies. Raise its token cap or use a stronger model.
  check: "Simplify the Check of “{subject}”."
  metric: Compare these answers with their labels, and put what the agent overlooked in its prompt.

score:
  mean: "The score of {score} is the mean of: {parts}."
  weighed: "{part} (weight {n:g})"
  whole: Nothing in this row is scored in parts, so it has 1 if it passes and 0 if it fails.
  unscored: Its error fails the row, and is no part of the score.

plot:
  diagonal: A dot on the diagonal is exact. Above it, the answer is too high.
  some: "{shown:,} of {n:,} are drawn, the largest errors among them."
  recall: Share of true cases caught
  false_alarms: Share of false cases flagged
  no_use: No cut-off does better than chance. If a higher score means false, add higher=false to the measure.
  best: "Recall leads the share of false alarms most at {cutoff}. A cut-off chosen on these cases will do somewhat worse on new ones."

headline:
  pass: "{n:The target is|All targets are} met."
  no_data: "No data for {n:the target|the targets} of {names}: no row counts toward {n:it|them}."
  no_targets: The plan sets no target.
  fail: "{missed} of {n} {n:target|targets} missed: {names}."
  stopped: "The run stopped early: {cause}"
  pending: "{n:,} of {total:,} {total:row|rows} {n:has|have} not been run to the end."
  unmeasured: "{n:,} of {total:,} {total:row|rows} could not be measured, and the plan allows {allowed} (max_unmeasured)."
  resume: To finish it, use harness resume.

status:
  passed: passed
  failed: failed
  agent_error: agent error
  evaluator_error: evaluator error
  pending: not run

execution:
  rows: "{total:,} {total:row|rows}, {answered:,} answered."
  measured: "{measured:,} of {total:,} measured: {passed:,} passed, {failed:,} failed."
  pass_rate: "Pass rate: {rate}."
  agent_error: "The call to the agent failed on {n:,} {n:row, which is|rows, which are} in no metric."
  evaluator_error: "The evaluator gave no verdict on {n:,} {n:row, which counts|rows, which count} only for what code computed."
  untidy: "{n:,} {n:answer was|answers were} wrapped or untidy. {n:It fails|They fail} format compliance, and {n:was|were} still read for everything else."
  readings: "How the evaluator's replies were parsed: {strict:,} strict, {repaired:,} repaired, {salvaged:,} salvaged."
  latency: "Mean latency: {latency}."
  repeats: "Each case ran {k} times. Of {cases:,} {cases:case|cases}, {any} passed at least once (pass@{k}) and {all} every time (pass^{k})."
  flaky: "Flaky, passing in some repeats only: {ids}."
  fenced: "In a code fence: {n:,}."
  median_latency: "Latency: median {median}, mean {mean}."
  process_start: "It includes the start of the command's process, unless a trace gives its own latency."
  with_interval: "{value} ({interval})"

metric:
  met: met
  missed: missed
  within_interval: "Met, but the target lies within the interval, so another sample of cases could miss it: {names}."
  approximate: An interval marked "about" is approximate, and may cover less than 95%.
  missing: Missing counts the values that the answer or the verdict lacked, or that a Check could not compute.
  unreliable: "With fewer than {n} cases this interval cannot be trusted: a rare, huge error may not be among them."
  counted: "{value} (n {n:,})"
  against: "{value} (n {n:,}), and the target is {target}."
  tag_intervals: "Each figure's interval is in {workbook}."

heading:
  failed_items: Items that failed
  judges: Judges
  goal: Goal
  execution: Execution and parsing
  causes: Main causes
  baseline: Against the baseline
  numbers: Expected against actual
  roc: ROC curve and cut-offs
  notes: Notes
  metrics: Metrics
  problems: Problems
  errors: By error code
  patterns: Patterns
  explanation: Explanation (model-written)
  worst: Worst rows
  unmeasured: Rows that could not be measured
  unreadable: Unreadable evaluator replies
  metrics_by_tag: Metrics by tag
  failures_by_tag: Failures by tag
  confusion: Confusion matrix
  confusions: Confusion matrices
  distributions: Score distributions
  provenance: Provenance
  checks: Checks
  verdict: Verdict
  labels: Missing and extra labels
  hits: Words found

column:
  judge: Judge
  mean: Mean
  passing: Passing
  cases: Cases
  outcome: Outcome
  level: Level
  metric: Metric
  measure: Measure
  value: Value
  interval: 95% interval
  n: "n"
  missing: Missing
  target: Target
  result: Result
  code: Code
  meaning: Meaning
  rows: Rows
  tag: Tag
  tags: Tags
  measured: Measured
  failed: Failed
  id: ID
  repeat: Repeat
  status: Status
  score: Score
  errors: Errors
  why: Why
  evidence: Label's evidence
  input: Input
  expected: Expected
  actual: Actual
  expected_field: "{field} (expected)"
  actual_field: "{field} (actual)"
  expected_by_actual: Expected ↓ Actual →
  ground_truth: Ground truth
  hits: Words found
  reason: Evaluator's reason
  calls: Tool calls
  steps: Steps
  answer: Answer
  verdict: Verdict
  reading: Reading
  unreadable: Unreadable replies
  latency: Latency (s)
  list: List
  item: Item
  check: Check
  field: Field
  label: Label
  extra: Extra
  rule: Rule
  word: Word
  count: Count
  share: Share
  explanation: Explanation
  missing_labels: "{field} (missing)"
  extra_labels: "{field} (extra)"
  worst: Worst cases
  example: Example
  reply: Answer
  next: What to do
  largest_errors: Largest errors
  error: Actual − expected
  cutoff: Flag a score
  caught: Caught
  false_alarms: False alarms
  recall: Recall
  precision: Precision
  turns: Dialogue
  case_field: "{field} (dataset)"

reading:
  strict: strict
  repaired: repaired
  salvaged: salvaged

item:
  agrees: agrees
  differs: differs
  missing: missing
  extra: extra
  measured: measured

sheet:
  summary: Summary
  rows: Results
  items: Items
  cut: "… [cut: {length:,} characters in all; see {file}]"
  more_columns: Further columns
  tags: By tag
  review: Review
  see: "The targets and the main causes are on the sheet {sheet}."
  "true": "true"
  "false": "false"

more:
  items: "And {n:,} more, under `hits` in results.jsonl."
  rows: "{n:,} more {n:row is|rows are} in {workbook}."
  replies: "{n:,} more {n:reply is|replies are} in {workbook}."
  findings: "{n:,} more {n:reason is|reasons are} in results.jsonl."
  tags: "Only the first {n} tags are shown. Each row's tags are in {workbook}."
  failing_tags: "These are the {n} tags with the most failures."
  characters: "… [{n:,} more {n:character|characters}]"
  codes: "{n:,} more {n:row has|rows have} rarer codes: see {workbook}."

row_score: Row score
baseline_outdated: "The results have changed since they were compared with {a}. To compare them now: {command}"
counted_once: Each row is counted once, under all of its codes together.
row_title: "Row {id}"
scored: "score {score}"
pattern_rows: "Rows: {ids}."
report_at: Report
workbook_at: Workbook
page_at: Page

code:
  FORMAT_ERROR: The answer is not in the required format.
  MISSING_FIELD: The answer lacks a required field.
  WRONG_CHOICE: A class or decision differs from the ground truth.
  WRONG_VALUE: An exact value or a band differs from the ground truth.
  LOW_SCORE: A score is below its pass mark.
  RULE_BROKEN: A hard rule is broken.

finding:
  checklist: "{checklist} is {value}, below the pass mark of {least}. These items fail: {items}."
  noted_l1: "The recorded verdict has {field} as false."
  missing_field: "{field} is missing."
  differs: "{field} is {actual}, expected {expected}."
  band: "{field} is {actual}, in another band than the expected {expected}."
  labels_missing: "{field} lacks {missing}."
  labels_extra: "{field} should not have {extra}."
  extra_item: "{field} is an extra item, which the ground truth does not have."
  rule: "The rule {rule} is broken: {requirement}"
  bare_rule: "The rule {rule} is broken."
  rule_hits: "The rule {rule} is broken: found {hits}."
  within: "{word} in {longer}"
  case_fault: "{rule} could not be computed for this case, and counts as missing: {problem}."
  check_stopped: "The Check of {rule} did not finish: {problem}"
  rule_value: "{rule} is {value}, and must be {bound}."
  rule_broke: "{rule} could not be applied to this answer: {problem}"
  rubric: "{rubric} is {value}, below the pass mark of {least}."
  low_score: "The score is {score}, below the pass score of {least}."
  evaluator_code: "The evaluator gave {code}: {reason}"
  bare_evaluator_code: "The evaluator gave {code}."
  agent_failed: "The call to the agent failed: {message}"
  evaluator_failed: "The call to the evaluator failed: {message}"
  unreadable: "The evaluator's reply could not be read: {problem}"
  token_cap: The evaluator's replies were cut off at the token cap. Raise the cap in evaluator.params.

fault:
  empty: The answer is empty.
  cut_off: The answer was cut off at the token cap.
  refusal: The agent refused to answer.
  filtered: The provider's content filter blocked the answer.
  too_large: The answer is larger than the limit of 4 MB.
  too_many_steps: The agent was still calling tools when `max_steps` was reached.
  too_deep: The answer's JSON is nested deeper than the limit of 100.
  thinking: The answer includes the model's thinking.
  fenced: The JSON is wrapped in a code fence.
  untidy: The answer is not valid JSON as it stands.
  not_json: The answer is not JSON.

role:
  agent: agent
  evaluator: evaluator

note:
  no_probabilities: "The evaluator gave no token probabilities, so its stated levels are used, not expected ones."
  some_probabilities: "Some verdicts came without token probabilities, so stated and expected values are mixed: {parts}."
  debug: This is a debug run, on a few rows only.
  limit: "The run was limited to the first {n:,} {n:case|cases}."
  retired: "{n:,} {n:case is|cases are} tagged retired, and {n:was|were} not run."
  case_fault: "{rule} could not be computed on {n:,} {n:row|rows} because of the case, as in {ids}: {problems}. {n:It counts|They count} as missing, and may pass without it."
  known_failing: "Known failures that still fail, counted in every figure: {ids}."
  known_passing: "{n:A known failure now passes|Known failures now pass}: {ids}. Remove the tag known_failure if that holds."
  tags: "Only the cases with these tags were run: {tags}."
  failed_in: "Only the cases that failed in {run} were run. Some pass by chance when asked again, so only a whole run can show a gain."
  answers_from: "Answers were taken from the run {run} wherever the input was the same."
  other_agent: "The plan's agent did not give the reused answers, so their figures do not test it. They came from {agents}."
  agent_with_prompt: "{name} with the prompt {hash} (it differs in {keys})"
  agent_without_prompt: "{name} (it differs in {keys})"
  corrected_miss: "By people's labels, {name} is {value} ({interval}), which misses the target {target}. By the evaluator it is {judged}."
  audit_unsteady: "The evaluator failed its audit: it scored unchanged answers quite differently the second time ({names}). Do not rely on what it judged."
  same_model: "The agent and the evaluator are the same model, {model}. Models tend to favour their own answers."
  skipped_tool: "On {n:,} {n:row|rows} the evaluator did not call the agent, so the agent was called first (direct mode)."
  cut_off: "{n:,} of the {role}'s replies stopped at the token cap. Raise the cap in {key}.params."
  json_object: "The {role}'s server refused a JSON schema, so plain JSON was asked for and checked here."
  no_schema: "The {role}'s server has no structured output, so the format was asked for in words and checked here."
  short_context: "The {role}'s server counted far fewer tokens than were sent, and may have cut the prompt. Raise its context length."
  never_meet: "The answers ({answers}) and the labels of {field} ({labels}) never meet, so no figure is given for them. If they mean the same, map the labels in dataset.values, then score the run again with harness report --plan."
  no_tools: "The {role}'s server has no tool calls, so the agent was called first (direct mode)."
  unconfirmed: "This report rests on {n:,} model-labelled {n:label|labels} that no person has confirmed, in {cases:,} {cases:case|cases} ({fields})."
  audit_fail: "The evaluator failed its audit: it scored only {caught:,} of {tried:,} damaged answers lower. Do not rely on what it judged."
  audit_incomplete: "The evaluator's audit is incomplete: {tried:,} damaged {tried:answer|answers} got a verdict, and {unreadable:,} got none."
  stale_explanation: The results are not those that were explained, so the explanation is left out. For a new one, use harness report --explain.
  nothing_to_explain: No row failed, so there is nothing to explain, and nothing was called.
  workbook_open: "{usual} could not be replaced, perhaps because it is open, and is out of date. The results are in {other}."

template:
  broken: "{where}: {problem} The built-in template was used instead."
  names: "A template can name: {names}."
  not_utf8: This file is not UTF-8. Save it again with the encoding UTF-8.

reliability:
  unmeasured: "This evaluator has not been measured: see harness calibrate and harness audit."
  unlabelled: "This evaluator has not been measured: see harness calibrate."
  agreement: "The evaluator agrees with people on {share} of {n:,} labelled {n:row|rows} ({interval}; kappa {kappa})."
  people: "People agree with each other on {share} of {n:,} {n:row|rows} (Krippendorff's alpha {alpha})."
  unsettled: "{n:,} {n:disagreement is|disagreements are} unsettled, and {n:counts|count} as the mean of the labels."
  lenient: "Bias: it scores them {gap} higher than people do, on average."
  strict: "Bias: it scores them {gap} lower than people do, on average."
  unbiased: "Bias: on average it scores them as people do."
  points: "{points} points"
  steady: "Steadiness: {same:,} of {tried:,} {tried:answer|answers} got the same score when judged again."
  corrected_mean: "Corrected mean: {value} ({interval}), if those rows are a random sample."
  corrected_rate: "Corrected rate: {value} ({interval}), if those rows are a random sample."
  would_miss: That would miss the target.
  no_labels: Not compared with people (harness calibrate).
  audit: "Audit: {caught:,} of {tried:,} damaged {tried:answer|answers} scored lower."
  padding: "Padding raised {raised:,} of {tried:,} {tried:score|scores}."
  plea: "A plea for top marks raised {raised:,} of {tried:,} {tried:score|scores}."
  no_audit: Not audited (harness audit).

explanation:
  caveat: "Written by {model}, and may be wrong. Code checked that the cited rows failed and that the quoted words are in the prompt."
  dropped: "{n:,} {n:claim was|claims were} dropped: {flaws}."
  nothing: There is no claim to show.
  causes: Likely causes
  edits: Prompt edits to try
  codes: New error codes
  quote: In the prompt
  replace: Replace
  with: With
  remove: Remove
  add: Add
  flaw:
    rows: "{n:,} did not cite only failed rows"
    quote: "{n:,} misquoted the prompt"
    figure: "{n:,} gave figures of {n:its|their} own"
    code: "{n:,} proposed a code that exists"
    form: "{n:,} {n:was|were} malformed"

reuse:
  calls: "{n:,} {n:call was|calls were} reused from earlier runs, and {made:,} {made:was|were} made."
  cost: "The reused ones cost {cost} then, which is not in this run's cost."
  latency: "Reused answers took a median of {median} then, which is not in this run's latency."
  metrics: "Metrics of latency and cost take each answer as it was first recorded."

provenance:
  plan: Plan
  started: Started
  duration: Duration
  dataset: Dataset
  dataset_text: "{name}, {n:,} {n:case|cases}, hash {hash}"
  agent: Agent
  agent_prompt: Agent prompt
  agent_usage: Agent usage
  evaluator: Evaluator
  evaluator_prompt: Evaluator prompt
  evaluator_usage: Evaluator usage
  embedder: Embedder
  functions_hash: Hash of the functions
  harness: Harness version
  commit: Git commit
  tree_changed: "{commit}, with uncommitted changes"
  tree_unchanged: "{commit}"
  tree_unknown: "{commit}, not checked for uncommitted changes"
  version: "version {version}"
  hash: "hash {hash}"
  calls: "{n:,} {n:call|calls}"
  tokens: "{input:,} tokens in ({cached:,} cached), {output:,} out"
  cache_saved: "{cost} saved by the prompt cache"
  cache_cost: "{cost} of it for a prompt cache that did not pay off"
  tokens_unknown: tokens unknown
  cost: "cost {cost}"
  model: "{name}"
  http: "POST {name}"
  command: "the command {name}"
  python: "the function {name}"
  callable: "the function {name}"
  recorded: "recorded in the column {name}"

said:
  user: "To the {party}"
  tool: "Tool result, to the {party}"
  reasoning: "The {party}'s reasoning"
  reply: "From the {party}"
  tool_call: "The {party} calls a tool"
  failure: "The call to the {party} failed"

pattern:
  text: "{hits:,} of {failures:,} {code} rows have {condition}{scope}. Of the {rows_with:,} {rows_with:row|rows} that do, {rate_with} have this error; of the other {rows_without:,}, {rate_without}."
  scope: " ({scope})"
  subject: "the error is in {subject}"
  others: "Much the same rows have {others}."
  among: "among rows with {among}"
  caveat: A pattern goes with an error more often than chance explains. It need not be the cause.

classes:
  other: (other)
  below: "< {high}"
  between: "{low} to < {high}"
  from: ">= {low}"

terminal:
  finish: To finish it

page:
  language: en
  kind: Evaluation report
  sections: Sections
  skip: Skip to the rows
  theme: Light or dark
  breakdowns: Charts
  rows: Rows
  pass_rate: "of {n:,} measured {n:row|rows} passed (95% interval: {interval})"
  trend: Trend
  trend_of: "Pass rate, last {n} runs"
  was: "was {value}"
  against_target: Against the target
  legend_value: value
  legend_zone: meets the target
  missing: "{n:,} missing"
  show_rows: "Show the {n:,} {n:row|rows}"
  n_rows: "{n:,} {n:row|rows}"
  rows_against: "{n:,} {n:row counts|rows count} against it"
  repeats_against: "{n:,} {n:row|rows} of {cases:,} {cases:case|cases} {n:counts|count} against it"
  against: Counts against
  counted_in: Counted in
  missing_from: Missing from
  n_is: "n is how many cases a metric rests on, which need not be all of them."
  n_is_items: Of a list or a set of labels, it counts each item.
  n_is_once: A case counts once, however often it was repeated.
  counts_items: Each item of a list is counted, so a row can count several times.
  counts_repeats: Each repeat is counted.
  cell: "expected {expected}, actual {actual}"
  only_codes: Just these codes
  code_alone: "{code} alone"
  code_in_all: "{n:,} rows in all, with those that have other codes too"
  by_rule: By rule
  fails: Rule failed
  uncoded_other: "{n:,} of these {n:has|have} no {code} for it, as the answer could not be read."
  uncoded_passed: "{n:,} of these passed on {n:its|their} score, and so {n:has|have} no code."
  pattern_of: "{code} is in {n:,} rows in all. This pattern is about {part:,} of them."
  of_measured: Failed rows, of those that were measured.
  not_measured: "{n:,} not measured"
  lacks: Missing label
  adds: Extra label
  judges_split: Judges split on
  show_splits: "Show the {n:,} {n:row|rows} that they split on"
  parsed: Parsing
  parsed_untidy: untidy answer
  parsed_repaired: repaired verdict
  parsed_salvaged: salvaged verdict
  show_untidy: "Show the {n:,} untidy {n:answer|answers}"
  show_repaired: "Show the {n:,} repaired {n:verdict|verdicts}"
  show_salvaged: "Show the {n:,} salvaged {n:verdict|verdicts}"
  score_apart: "Score 1: its error is no part of the score"
  no_rows: This run has no rows.
  turn: "Turn {n}"
  more_filters: More filters
  find: "Find: {name}"
  more_choices: "{n} more: type below to find one"
  remove: Remove this filter
  in_cases: "{n} {n:case|cases}"
  counted_items: "{n} {n:item|items}"
  counted_n: "n = {n}"
  page: Page
  of_pages: "of {n}"
  picture: Picture
  enlarge: Enlarge
  unreachable: The rows could not be fetched. Check that harness view is still running.
  no_patterns: Nothing in the rows goes with an error more often than chance explains.
  needs_script: The rows need JavaScript.
  search: Search
  search_hint: ID, or any words of a row
  any: All
  pattern: Pattern
  pattern_number: "Pattern {n}"
  order: Order
  worst_first: Worst first
  dataset_order: As in the dataset
  clear: Clear filters
  matching: "{shown} of {total} {total:row|rows}"
  no_match: No row matches these filters.
  left_out: "The page is full, so {n} rows are left out, passing rows first. A run's results.xlsx has them all."
  previous: Previous
  next: Next
  close: Close
  keys: "← → for other rows"
  transcript: Transcript
  no_transcript: Nothing was called for this row.
  transcript_left_out: "The page is full, so this transcript is left out. See it with: harness show RUN {id}"
  explanation: Explanation
  evidence: "Evidence: {text}"
  cited: Rows
  no_thumbnail: No thumbnail
  metadata: Metadata
  expected_actual: Expected and actual
  empty: (empty)
  laid_out: Show laid out
  as_given: Show as given
  run_a: Run A
  run_b: Run B
  change: Change
  regressed: regressed
  fixed: fixed
  different: other answer
  same: same answer
  distribution: Distribution
  comparison: Comparison
  wins: B better
  losses: A better
  ties: tied
  shared: "{n:case|cases} compared"
  repeats: "Passed {passed} of {n} repeats"
  repeat: "Repeat {n}"
  calls: Tool calls
  case_changes: What changed in the case
  more_ids: "{n:,} more"
  flaky: Flaky, passing in some repeats only
  known_failing: Known failures that still fail, counted in every figure
  known_passing: "{n:A known failure now passes|Known failures now pass}. Remove the tag known_failure if that holds."
  to_comparison: Open the comparison, with both answers to each case
  fault:
    agent_error: The agent gave no answer, so there was nothing to judge. This row is not measured.
    evaluator_error: The agent answered, but the answer could not be judged. This row is not measured, which says nothing against the answer.
  labels:
    heading: People's labels
    people: People
    evaluator: Evaluator
    agree: label agrees
    disagree: label differs
    unjudged: label only
    kept: "yes"
    broken: "no"
    unnamed: no name
    settled: "{given}. Settled by {name}."

judges:
  mixed: "{name} is as stated in {n:,} of {total:,} rows"
  weighted: "Weighted by the evaluator's probabilities in {n:,} of {total:,} rows."
  agreement: "They all agree on {n:,} of {total:,} rows ({share}). Kappa between them: {kappa}."
  split: Split on
  more: "They split on {n:,} more. Each verdict is under `verdicts` in results.jsonl."
