"""How servers word each refusal. Few give it a code, and no two the same one."""

FILTERED = (
    r"content[_ -]?(filter|policy|management|moderation|exists risk)|data_?inspection_?failed"
    r"|invalid_prompt|inappropriate content|sensitive_?content|was flagged|敏感内容"
)
OVERFLOW = (
    r"context[_ ](length|size|window|limit)|(prompt|input) (is )?too long|range of input length"
    r"|maximum (model|prompt) length|input token count|exceeded model token limit"
    r"|request[_ ]too[_ ]large|string_above_max_length|超长"
)
NO_MONEY = (
    r"insufficient[_ ](\w+[_ ])?(quota|balance|credits?|funds)|credit[_ ]balance|spend_limit"
    r"|usage_limit_exceeded|api usage limits|billing_(error|hard_limit|not_active)|arrearage|余额不足|欠费"
)
DASHSCOPE_THROTTLE = r"aliyun|alibabacloud|dashscope|(?<!free )allocated quota exceeded"
"""DashScope names its limit on tokens a minute as OpenAI names an empty balance."""
BAD_KEY = r"(invalid|incorrect)[_ ]api[_ -]?key|api[_ ]key[_ ](not valid|invalid)|authentication_error"
NO_MODEL = (
    r"model_?not_?found|(unknown|invalid|no such|not a valid)[_ ]model\b|模型不存在"
    r"|\bmodel:? (\S+ )?(does not exist|not exist|(was |is )?not found)"
)
STREAM_ONLY = (
    r"only supports? stream|stream\w*( mode)?[ -](only|is required)|stream\W+must be\W+(set to )?true"
    r"|non-stream|enable the stream|仅支持流式"
)
FORMAT = (
    r"response[_ ](format|mime)|json[_ ](schema|object|mode)|output_config|text\.format"
    r"|structured output|grammar"
)
TOOLS = r"\btools?\b|tool[_ -](choice|call)|function[_ ]call|工具"
NOT_OFFERED = r"support|enable|requires|unknown|unrecognized|not (allowed|permitted|available)|不支持"
