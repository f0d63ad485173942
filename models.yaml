# The workspace's models. A plan names one, as in `model: default`, so one edit here moves them all.
# Each takes a model's usual keys: base_url, api_key_env, timeout, retries, price, params and so on.

default: # the agent under test
  model: openai/gpt-5.4-mini
judge: # the evaluator, which also drafts and explains
  model: openai/gpt-5.4
vision: # takes images
  model: openai/gpt-5.4-mini
qwen:
  model: compatible/qwen-plus
  base_url: https://dashscope.aliyuncs.com/compatible-mode/v1
  api_key_env: DASHSCOPE_API_KEY
  # It is on no price list. This is ¥0.8 and ¥2 a million tokens, up to 128k without thinking: check yours.
  price: {input: 0.115, output: 0.287}
local: # runs on this computer, with no key
  model: local/HuggingFaceTB/SmolLM3-3B
