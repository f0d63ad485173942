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
  show_cases: "Show {n:the case|the cases} ({n:,})"
  no_patterns: Nothing in the rows goes with an error more often than chance explains.
  needs_script: The rows need JavaScript.
  search: Search
  search_hint: ID, input, answer or reason
  any: All
  pattern: Pattern
  pattern_number: "Pattern {n}"
  order: Order
  worst_first: Worst first
  dataset_order: As in the dataset
  clear: Clear filters
  matching: "{shown} of {total} rows"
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
  shared: "{n:case|cases} in both runs"
  repeats: "Passed {passed} of {n} repeats. This is a typical one."
