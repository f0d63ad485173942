# One line for each name in inventory() of reference.py. After a change: harness reference > docs/reference.md
plan_keys:
  models: Named models of this plan's own, as in `models.yaml`. They replace those of the same name.
  dataset: The cases. A path alone is short for `dataset.path`.
  dataset.path: An `.xlsx`, `.xls`, `.ods`, `.csv`, `.tsv` or `.jsonl` file.
  dataset.sheet: The sheet, where several could hold the cases.
  dataset.encoding: Of a text file that is not UTF-8, such as `gb18030`.
  dataset.input: Reserved keys, or columns beside `system.question`, that the agent should get.
  dataset.ground_truth: Keys or columns to move from the input into the ground truth.
  dataset.columns: 'The key of each of the sheet''s own headers: `{序号: sample_id, 是否过滤: ground_truth.should_filter}`. Any other column is then metadata. `harness dataset columns FILE` prints a first one.'
  dataset.values: 'By key, what labels stand for when they are compared: `{ground_truth.x: {keep: false}}`. Against a boolean, 是/否, 对/错, Y/N, yes/no, √/× and 1/0 need none.'
  dataset.sets: The fields that hold sets of labels, or `[]` for none. Without it, the cells and the answers decide.
  dataset.images: Input keys that hold pictures, pasted into the sheet or named by a file beside it or by a web address.
  dataset.image_hosts: The hosts, on this machine or in a private network, that pictures may be fetched from.
  dataset.for_prompt: The version of the agent's prompt that the cases were made for. Another version gets a warning.
  agent: The agent under test, with exactly one of $kinds. It takes the [model keys](#model-keys) too.
  agent.name: The name of the tool that the evaluator calls.
  agent.user: A `model` agent's user message, as a Jinja template over the input. Without it, the input as JSON.
  agent.history: An input key that holds earlier messages to start from, as a list of `{role, content}`.
  agent.tools: A `model` agent's tools, each `{name, description, parameters}` with `result` or `python`. Or the input key that holds each case's own.
  agent.max_steps: The most model replies in one turn of an agent with tools.
  agent.trace: "The reply of an agent that is no model is `{answer, calls, steps, usage}`."
  evaluator: "[Model keys](#model-keys). It needs a `model` only for a judged rule, a rubric, a checklist or an Output schema."
  evaluator.scores: "`expected` weights each level of a rubric, and each item of a checklist, by its token's probability."
  evaluator.samples: How often each judge is asked about the same answer.
  evaluator.panel: A list of models that all judge each answer. Each is a name, or model keys with an optional `name`.
  assistant: The model that drafts, suggests labels and explains, alone or with [model keys](#model-keys). Without it, the evaluator's.
  embedder: The model for `similarity`, alone or with [model keys](#model-keys). Without it, an embedded multilingual one.
  functions: A Python file whose public functions, sync or async, the Checks of rules may call. A path alone is short for `functions.path`.
  functions.path: The file. It runs only when you name the plan, never when a stored run is read.
  functions.timeout: Seconds for one call.
  output: What an answer must be.
  output.required: Fields that every answer must have. So must each field that a measure reads.
  output.format: "`loose_json` forgives a code fence. `text` has no fields."
  output.l1: For recorded verdicts without answers, the verdict fields that hold L1.
  output.l1.format_compliance: The field that is true where the answer parsed.
  output.l1.field_completeness: The field that is true where the answer had every field.
  concurrency: Rows in flight.
  repeats: Runs of each case.
  max_unmeasured: The share of rows, such as `5%`, that may be agent or evaluator errors before the run is incomplete.
  budget: USD. Once it is spent the run stops, and can be resumed.
  language: Of the report, and of messages unless `HARNESS_LANG` is set. Without it, that of the Metrics heading.
  pass_score: Pass a row by its score, from 0 to 1, rather than by its error codes.
  reuse: Take a model's reply from an earlier run that made the same request.
  batch: Send calls through the providers' batch APIs, which are cheaper and slower.
  cluster: The address of a Dask scheduler, whose workers call the agent.
  matrix: "Dotted keys, each with a list of values, as in `agent.model: [default, qwen]`. `run` runs every combination, and ranks them."
  rank_by: The name of the metric that ranks a matrix's variants, or the runs of `compare A B C`. Without it, the pass rate.
model_keys:
  model: A name from the workspace's `models.yaml`, or one of $providers.
  base_url: The server's address. `compatible/` needs it.
  api_key_env: The name of the variable that holds the key. Never the key.
  headers: Sent with each request. `${NAME}` reads the environment, and the values are kept secret.
  timeout: Seconds for one try; 120 if not given, and 900 for `local/`.
  retries: Further tries after a fault that may pass.
  price: USD a million tokens, where the list price is unknown or wrong.
  price.input: For tokens sent.
  price.output: For tokens received.
  price.cached_input: For tokens read from the provider's cache.
  params: Copied into each request, such as `temperature`. `${NAME}` reads the environment.
  rpm: The most requests to send in a minute.
  tpm: The most tokens to use in a minute.
  stream: For a model that only streams.
  ca_file: A PEM file of further authorities to trust.
  prompt: The file of the system prompt. The agent's is sent unchanged, less any front matter (`version`). With `template` set to true there, it is a Jinja template over the input.
  recorded: Answers or verdicts that the dataset already holds, so nothing is called. A name alone is short for `recorded.column`.
  recorded.column: Their column. A blank cell is a failed call.
  recorded.ok: A Check over `metadata`. Where it is false, the call failed.
prompt_keys:
  version: Recorded with each run. Raise it when the text changes.
  mode: In `agent` mode the evaluator calls the agent as a tool. In `direct` mode the runtime calls it first, which saves a turn.
  arguments: Input keys that the evaluator may set in its call. The runtime binds all others.
  max_calls: How often the evaluator may call the agent for one row.
  errors: The verdict's field for error codes.
  sees: Or a list of them, which is what the judge is shown. Without it, all but `agent_prompt`.
  reason: Where the judge's one-sentence reason stands. Without it, before the grades, and none for an item that is asked alone.
  lists: "Word lists by name, as in `{banned: banned.txt}`: a word a line, beside the prompt. Each is a name in Checks."
  use: "Parts of the library by name, each with its settings, as in `{faithfulness: {source: input.context}}`."
names:
  input: The case's input.
  ground_truth: The case's labels.
  metadata: The case's metadata, and its sheet's other columns.
  output: The answer, parsed as JSON.
  text: The answer as it came. A text answer comes without the model's thinking.
  verdict: The evaluator's verdict.
  latency: The answer's seconds, with its steps and tools. In a dialogue, the last turn's.
  cost: The agent's cost in USD, over all steps and turns.
  tools: The names of the tools that the agent called, in order.
  calls: Those calls, each with its `name`, `arguments` and `result`.
  steps: The number of the agent's model replies, over all turns.
  turns: "Each turn of the dialogue: what the `user` said, the agent's `text`, and its `calls`."
  agent_prompt: The text of `agent.prompt`.
codes:
  FORMAT_ERROR: The answer does not parse as it stands, or is empty, cut off, a refusal or past `max_steps`.
  MISSING_FIELD: It lacks a required field, or an element of a list.
  WRONG_CHOICE: A class or decision differs from the truth, or a list has an extra element.
  WRONG_VALUE: An exact value or a band differs.
  LOW_SCORE: A rubric or checklist is below its Pass, or the row's score below `pass_score`.
  RULE_BROKEN: A rule that names no code of its own failed.
causes:
  CALL_FAILED: The service, program or recorded call failed.
  TIMEOUT: There was no whole reply within `timeout`.
  UNREACHABLE: No connection could be made.
  RATE_LIMITED: The rate limit outlasted the retries.
  REFUSED_REQUEST: The server would not take this request.
  CONTEXT_OVERFLOW: The row is too long for the model.
  NO_TOOLS: The server takes no tools.
  UNREADABLE_VERDICT: No reply of the evaluator held a whole verdict.
  CHECK_STOPPED: A Check ran out of time (2 s) or memory on this row.
  SCORER_FAILED: One of the plan's `functions` raised an exception or timed out, or the `embedder` failed.
  NOT_COMPUTED: The run holds no result of a function, or of `similarity`, for this row. `harness report RUN --plan PLAN` computes it.
  TOO_MANY_ITEMS: A checklist has more than 200 items for this row.
  NO_VERDICT: The run is scored under a plan that needs a verdict, and it had no evaluator.
