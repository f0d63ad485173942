labels:
  share: "The share of its items for which the answer is yes: {question}"
  sheet: Labels
  guide: Guide
  input: Input
  truth: Ground truth
  pictures: Pictures
  dialogue: Dialogue
  calls: Tool calls
  user: User
  agent: Agent
  tool: Tool
  answer: Answer
  check: Rule or rubric
  level: Label
  meaning: Meaning
  kept: "yes"
  broken: "no"
  broken_means: The answer breaks this rule.
  how: >-
    Judge each answer yourself, and pick a label in each yellow cell. The rows were drawn at random.
    If you cannot do them all, work from the top: skipping the hard ones would bias the result.
  see_guide: The sheet "Guide" says what each label means.
  written: "Wrote {n:,} random {n:row|rows} to {file}. Fill in the yellow cells from the top, save it, then:"

calibrate:
  members: "Panel, closest to people first"
  n: Labelled rows
  agreement: Exact agreement
  kappa: Weighted kappa
  spearman: Spearman
  bias: Bias (above 0 is lenient)
  evaluator_mean: The evaluator's mean, all rows
  labels_alone: People's mean, labels alone
  corrected: People's mean, corrected
  evaluator_rate: The evaluator's pass rate, all rows
  corrected_rate: People's pass rate, corrected
  reviewers: Reviewers
  people_n: Rows labelled by two or more
  people_agreement: "Between people: exact agreement"
  alpha: "Between people: Krippendorff's alpha"
  doubtful: "In the second queue, the evaluator agrees with people on {share} of {n:,} {n:row|rows}. No other figure counts {n:it|them}."
  split: split
  few: needs 3 labelled cases
  axes: People ↓ evaluator →
  worst: Furthest apart
  human: Person
  judge: Evaluator
  why: The evaluator's reason
  unlabelled: No judged row has a label for it.
  random: The corrected value holds only if the labelled rows are a random sample, as --sample draws them.
