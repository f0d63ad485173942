review:
  label: Label
  agreement: Agreement
  truth: Ground truth
  who: Who is labelling?
  why_name: Labels are kept for each reviewer, so that you can see how well people agree with each other, as well as with the evaluator.
  name: Your name
  start: Start labelling
  go_on: Or go on as
  as: "Reviewer: {name}"
  rename: Label under another name
  queues: Queues
  done: "{n:,} labelled"
  done_of: "{n:,} of {total:,} labelled"
  case: "Case {name}"
  rule: Does the answer keep this rule?
  rubric: Which level fits?
  checklist: Answer for each item
  when: Asked where
  typed: "A whole number from {low} to {high}, then Enter"
  key: "key {key}"
  missed: "The evaluator said no to: {items}"
  you: You
  blind: The evaluator's verdict shows once you have answered.
  prompt: The evaluator's whole prompt
  undo: Undo
  onward: Next
  again: You labelled this row in the second queue, and the random sample has now reached it. Count those labels, or answer afresh.
  count: Count them in the sample

queue:
  random: Random sample
  doubtful: Split or unsure
  random_is: Stop whenever you like; 20 to 100 rows are usual. None can be skipped, since that would bias the corrected score.
  doubtful_is: Labels in this queue help to tune the evaluator, and stay out of the corrected score.
  split: The judges split on this row.
  unsure: The evaluator was unsure of this row.
  finished: You have labelled the whole queue
  finished_is: Every label is saved with the run.
  empty: This queue is empty
  random_empty: No row of this run has a verdict.
  doubtful_empty: "No judges split, and none was unsure. It takes a panel, samples, repeats or scores: expected to show that."
  see: See the agreement

none:
  unjudged: There is nothing to label
  unjudged_is: No model judges this plan's answers. It has no rubric, no checklist and no rule without a Check.
  running: This run is still going
  running_is: Its rows can be labelled once it ends. Until then, the judged rows are no random sample of it.
  reading: Reading the whole run
  reading_is: "{done:,} of {total:,} rows are read. This screen goes on by itself, and the random sample can be labelled meanwhile."
  unlabelled: Nobody has labelled this run yet
  unlabelled_is: With 20 labelled rows or more, this screen shows how well the evaluator agrees with people, and what they would have scored.

save:
  saving: Saving…
  saved: Saved
  away: The server does not answer. Keep this page open, and it will keep trying.
  token: The server was started again. Open its new address in another tab, and this page will go on.
  failed: "Not done:"
  again: Try again

agree:
  title: Agreement
  rows: "{n:,} {n:row|rows}"
  judge: The evaluator with people
  people: People with each other
  same: "The same label on {share} of {n:,} {n:row|rows} ({interval})"
  same_people: "The same label on {share} of {n:,} {n:row|rows}"
  alpha: Krippendorff's alpha
  alpha_within: "Krippendorff's alpha (95% interval: {interval})"
  within: "95% interval: {interval}"
  alone: It takes a second reviewer on the same rows.
  by_judge: "The evaluator's own: {value}"
  more: All figures, and where the evaluator differs
  disputes: Disagreements between people
  settle: "Settle {n:,} {n:disagreement|disagreements}"
  open: Open
  settled: Settled
  settled_by: "Settled by {name}"
  settled_of: "{n:,} of {total:,} {total:row|rows} settled"
  how: Give the label that should count. The reviewers' own labels stay, and the evaluator's verdict shows afterwards.
  stale: Labels have changed since the run's report files were written.
  write: Write the reports again

truth:
  title: Correct a ground truth
  how: Corrections gather here, and then go together into the dataset's next version. No file is overwritten, and this run's figures stay as they are.
  wrong: Wrong? Correct it
  id: A case's id
  open: Open
  unknown: This run has no case "{id}".
  lacking: This case has no ground truth. Add one in the dataset itself.
  why: Evidence for the new label, which replaces that for the old
  keep: Keep the correction
  withdraw: Withdraw it
  corrected: "{n:,} corrected {n:case|cases}"
  write: Write the dataset's next version
  write_is: It is made from the dataset that the plan names today.
  is_written: Written
  written: "{file} is {old} with {n:,} {n:case|cases} corrected. To use it, name it in the plan."
  suspects: Answers that differ from their ground truth
  suspects_are: Either may be wrong. These are the run's first; open any other case by its id.
