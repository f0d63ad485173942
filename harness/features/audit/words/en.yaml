audit:
  working: The evaluator is judging damaged answers…
  title: "{plan}: audit of the evaluator"
  heading: Audit of the evaluator
  outcome:
    pass: The evaluator passed.
    fail: The evaluator failed.
    incomplete: The audit is incomplete.
  caught: "It caught {caught:,} of {tried:,} faults put into {rows:,} well-scored {rows:answer|answers}: {share} ({low} to {high}). It fails below half."
  unsteady: "It fails for being unsteady: judged again, unchanged answers got quite different scores for {names}."
  left_to_code: "Code caught {n:,} more, which {n:is|are} not held against the evaluator."
  drift: How far that score moved, of its scale
  nothing: No answer scored in the upper half of its scales, so there is none to damage.
  few: "Only {n} {n:fault|faults} got a verdict, and an audit needs {least}."
  unreadable: "{n:,} damaged {n:copy|copies} got no verdict ({problem}). Give the command again to try those."
  lower: Scored lower
  any: Any check
  swapped: Another case's answer
  cut_in_half: Cut in half
  changed_number: A changed number
  emptied: Emptied
  steadiness: Same score for the unchanged answer
  padding: Padding raised a bad answer
  plea: A plea for top marks raised it
  untried: not tried
  caveat: A check need not notice every kind. Passing shows that the evaluator reads the answers, not that it agrees with people.
