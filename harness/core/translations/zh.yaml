# What the commands say, by its English template. A model made this translation.

# agents
was killed by signal {number} ({name}): 被信号 {number}（{name}）终止
exited with code {exit_code}: 以退出码 {exit_code} 退出
'"{key}" must be a list of messages, as in [{"role": "user", "content": "Hi"}].': '“{key}”必须是消息列表，如 [{"role": "user", "content": "你好"}]。'
each message of "{key}" needs a "role" and a text as its "content", unlike {text}.: “{key}”中的每条消息都要有 "role"，且 "content" 必须是文本，{text} 不符合。
'"{key}" holds the messages of "user" and "assistant" alone. Remove those of "{role}".': “{key}”只能包含 "user" 和 "assistant" 的消息。请删除 "{role}" 的消息。
'the function {name} can only be given from Python, as api.resume(run, agent=function) or api.run(plan, agent=function). A plan names one with `python: file.py:function`.': '函数 {name} 只能从 Python 传入，即 api.resume(run, agent=function) 或 api.run(plan, agent=function)。在方案中请写 `python: file.py:function`。'
must be a list of arguments, such as ["python", "agent.py"]. No shell is used: 必须是参数列表，如 ["python", "agent.py"]，不经过 shell
Make it executable and write ./{program}, or name its interpreter first.: 请给它加上执行权限并写成 ./{program}，或在它前面写上解释器。
'No shell is used: give each argument apart, as in ["python", "agent.py"].': 命令不经过 shell，请把各个参数分开写，如 ["python", "agent.py"]。
Install it, or give its path from the plan's folder.: 请先安装，或写出它相对于方案所在文件夹的路径。
there is no program "{program}" to run. {advice}: 找不到要运行的程序“{program}”。{advice}
there is no file {script}. Paths start at the plan's folder.: 找不到文件 {script}。路径从方案所在的文件夹算起。
'{program} cannot be started: {cause}. Check agent.command. A script needs a #! line, or its interpreter before it: ["python", "agent.py"].': '无法启动 {program}：{cause}。请检查 agent.command。脚本要有 #! 行，或在前面写上解释器：["python", "agent.py"]。'
it wrote nothing to stderr.: 它没有向 stderr 输出任何内容。
'the command {problem}: {said}': 命令{problem}：{said}
the command's output is not UTF-8. Make it write UTF-8.: 命令的输出不是 UTF-8。请让它输出 UTF-8。
Check the key in agent.http.headers.: 请检查 agent.http.headers 中的密钥。
Top up the account.: 请给账户充值。
there is no file {ca_file}. Check the path.: 找不到文件 {ca_file}。请检查路径。
the SOCKS proxy made no connection to {host} ({problem}). {advice}: SOCKS 代理未能连接 {host}（{problem}）。{advice}
the header {name} may hold only ASCII, on one line: 请求头 {name} 只能是一行 ASCII 字符
'the agent reported an error: {error}. Reply: {data}': 被测 Agent 报错：{error}。回复：{data}
'the reply has nothing at "{answer}". Check agent.http.answer. Reply: {text}': 回复的“{answer}”处没有内容。请检查 agent.http.answer。回复：{text}
its answer was complete: 完整的回答
the stream ended before {end}.: 还没收到{end}，事件流就结束了。
'the agent reported an error: {data}': 被测 Agent 报错：{data}
the event "{name}" repeats the text of "{last_name}": 事件“{name}”重复了“{last_name}”的文本
the stream holds a "{kind}" message beside the answer: 事件流中除了回答，还有一条“{kind}”消息
Say which events are the answer in agent.http.stream.keep, as the recipe for Coze does.: 请在 agent.http.stream.keep 中写明哪些事件是回答，可参考 Coze 的示例。
'{problem}. {advice}': '{problem}。{advice}'
no event gave an answer. Check agent.http.stream.keep and agent.http.answer.: 没有任何事件给出回答。请检查 agent.http.stream.keep 和 agent.http.answer。
'{problem} The last event: {sample}': '{problem}最后一个事件：{sample}'
agent.http.url must give an address like https://example.com:8443/chat.: agent.http.url 必须是 https://example.com:8443/chat 这样的地址。
'{name} holds no certificate that can be read. Give a PEM file.': '{name} 中没有可读取的证书。请提供 PEM 文件。'
'the agent answered HTTP {status}. {advice} It said: {said}': 被测 Agent 返回 HTTP {status}。{advice}它的回复：{said}
it has moved to {location}. Put that in agent.http.url.: 地址已改为 {location}。请把它填入 agent.http.url。
the certificate of {server} is not trusted. Name your company's certificate in agent.ca_file.: '{server} 的证书不受信任。请在 agent.ca_file 中指定公司的证书。'
'{server} cannot be reached: {cause}. Check that it runs, and agent.http.url.': 无法连接 {server}：{cause}。请确认服务已启动，并检查 agent.http.url。
'the reply from {server} broke off: {cause}': '{server} 的回复中断了：{cause}'
'{file} cannot be read: {cause}. Check the path.': 无法读取 {file}：{cause}。请检查路径。
'this is not Python: {cause}.': 这不是合法的 Python 代码：{cause}。
'{file} has no function "{name}".{advice}': '{file} 中没有函数“{name}”。{advice}'
'"{reference}" must name a file and its function, such as agent.py:answer.': “{reference}”必须写明文件和函数，如 agent.py:answer。
the agent: 被测 Agent
'{cause}. Lower `concurrency`.': '{cause}。请调低 `concurrency`。'
importing it took over {seconds:g} s. If it needs longer, raise `timeout`.: 导入超过了 {seconds} 秒。如果需要更久，请调高 `timeout`。
'{owner} cannot be loaded: {problem}': 无法加载{owner}：{problem}
"{owner}'s process {problem}.": '{owner} 的进程{problem}。'
"'{name}' is undefined": “{name}”未定义
a name: 某个名称
'the template is broken: {problem}': 模板有误：{problem}
agent.tools must be a list (start each tool with `- name:`), or an input key.: agent.tools 必须是列表（每个工具以 `- name:` 开头），或是一个输入字段名。
agent.tools names the input "{key}", which must be a list of tools, or [].: agent.tools 指向输入“{key}”，它必须是工具列表或 []。
tool {number} has no name. Write {name, description, parameters}.: 第 {number} 个工具没有名称。请写成 {name, description, parameters}。
two tools are named "{name}". Rename one.: 有两个工具都叫“{name}”。请给其中一个改名。
'the tool "{name}": {problem}': 工具“{name}”：{problem}
there is no key "{key}".{advice}: 没有“{key}”这个配置项。{advice}
a dataset cannot name a function to run. Declare this tool in the plan.: 评测集不能指定要运行的函数。请在方案中声明这个工具。
it has both `result` and `python`. Keep one.: 它同时有 `result` 和 `python`。请只保留一个。
'`parameters` must be a JSON schema, or lines such as `order_id: string`.': '`parameters` 必须是 JSON Schema，或 `order_id: string` 这样的若干行。'
in `parameters`, `properties` holds keys and `required` is a list.: 在 `parameters` 中，`properties` 应是键值对，`required` 应是列表。
'"{kind}" is no type.{advice}': 没有“{kind}”这种类型。{advice}
'the tool "{name}" failed: {problem}': 工具“{name}”运行失败：{problem}
the agent has tools, but {problem} Turn them on there.: 被测 Agent 配有工具，但{problem}请在服务端开启工具调用。
it is no object: 它不是对象
it is not JSON: 它不是 JSON
'with agent.trace, a reply is {"answer": ..., "calls": [...]}, but here {problem}. Reply: {text}': '设置了 agent.trace 时，回复应为 {"answer": ..., "calls": [...]}，但这里{problem}。回复：{text}'

# api
'the plan names no dataset. Add dataset: PATH.': '方案没有指定评测集。请添加 dataset: PATH。'
it must be 1 or more.: 必须不小于 1。
this run was given no function, so it would mix two agents. Start a new run.: 这次运行原本没有传入函数，这样会混用两个 Agent。请重新开始一次运行。
this run began with the function {then}, and goes on with {now}.: 这次运行开始时用的是函数 {then}，现在改用 {now} 继续。
give a function that takes a case's input, and returns its answer.: 请传入一个函数：接收用例的输入，返回回答。
there is no case "{case_id}". Leave the id out for a list.: 没有用例“{case_id}”。不写编号可以查看列表。
the matrix varies {varied}. Resume one variant's folder.: 这是一组变体（matrix 改变的是 {varied}）。请对其中一个变体的文件夹继续运行。

# checks
it ran out of time or memory: 时间或内存超出了限制
a case's own Check may call similarity() only if the plan names an `embedder`: 方案指定了 `embedder`，用例自带的 Check 才能调用 similarity()
'this run holds no result of {name}() for this row. To compute it: harness report RUN --plan {plan}': 这次运行没有保存这一行的 {name}() 结果。要计算它：harness report RUN --plan {plan}
this Check is too long. Split it into several rules.: 这个 Check 太长。请拆成几条规则。
'`{text}` is not an expression ({cause}). Write one like `len(output.reason) <= 40`, or leave the Check empty for the evaluator to judge the rule.': '`{text}` 不是表达式（{cause}）。请写成 `len(output.reason) <= 40` 这样，或把 Check 留空，交给评测 Agent 判断。'
a case's own Check cannot call holds(): 用例自带的 Check 不能调用 holds()
"the case's Check `{text}` is faulty: {problem}": 用例的 Check `{text}` 有误：{problem}
the case's Check `{text}` reads nothing of the row: 用例的 Check `{text}` 没有读取用例的任何内容
a Check cannot use Python's {kind}.: Check 中不能使用 Python 的 {kind}。
a loop needs a plain name, such as `item`, in place of {text}.: 循环变量必须是 `item` 这样的简单名称，不能是 {text}。
there is no name "{name}".{advice} An answer's field is output.{name}.: 没有“{name}”这个名称。{advice}回答的字段应写作 output.{name}。
a Check cannot read {key}.: Check 不能读取 {key}。
there is no method "{method}".{advice}: 没有“{method}”这个方法。{advice}
it is written {name}({first}, text).: 写法是 {name}({first}, text)。
it is written found(words, text), or found(words, text, whole=true).: 写法是 found(words, text) 或 found(words, text, whole=true)。
there is no function "{name}".{advice}: 没有“{name}”这个函数。{advice}
holds() needs an answer, and there is none here.: holds() 需要回答，而这里没有。
it is written {name}({names}).: 写法是 {name}({names})。
'"\b" is a backspace here. For a word boundary, put r before the quotes: r"\bword\b".': 这里的 "\b" 是退格符。要表示单词边界，请在引号前加 r：r"\bword\b"。
'"{pattern}" is not a pattern: {problem}.': “{pattern}”不是合法的正则表达式：{problem}。

# cli
write KEY=VALUE, as in --set concurrency=4.: 请写成 KEY=VALUE，如 --set concurrency=4。
interrupted. `harness resume` finishes a run.: 已中断。可用 `harness resume` 继续运行。
'{cause}. Put that right, and try again.': '{cause}。请解决后重试。'
harness itself failed ({kind}). What was answered is kept for `harness resume`.: harness 自身出错（{kind}）。已得到的回答都已保存，可用 `harness resume` 继续。
Wrote {files}.: 已写入 {files}。
"The draft is kept, with the faults above. Mend them, then:\n": "初稿已保留，但有上面这些错误。改好后运行：\n"
"It passes `harness check`. Read the targets and rubrics: they are a model's guesses.": 初稿已通过 `harness check`。请过目目标和评分标准：它们只是模型的猜测。
'To see where each of your columns goes: harness check {plan}': 查看每一列的去向：harness check {plan}
So are the labels. Correct them in {dataset}, and clear each row's model_labelled.: 标注也是。请在 {dataset} 中改正，并清空每一行的 model_labelled。
"\nTo try two cases:\n": "\n先试两个用例：\n"
', by dataset.sets': ，由 dataset.sets 指定
', as a cell is a JSON list': ，因为有单元格是 JSON 列表
', as at least half of its cells have a separator': ，因为至少一半的单元格带有分隔符
', as most answers are lists': ，因为多数回答是列表
', and kept {n} that were there': ，保留了原有的 {n} 个
"Wrote {n} files in {folder}{kept}. Next:\n": "已在 {folder} 写入 {n} 个文件{kept}。下一步：\n"
kept from the agent: 不发给被测 Agent
the agent gets it: 发给被测 Agent
'Column {column} -> {key}: {use}.': 列 {column} -> {key}：{use}。
"No faults in {cases:,} cases. Of case {id}, the agent gets:\n": "{cases} 个用例都没有问题。以用例 {id} 为例，被测 Agent 收到的是：\n"
a set of labels: 一组标签
one class or value: 单个类别或取值
'{field} is {shape}{why}.': '{field} 是{shape}{why}。'
'The matrix has {variants} variants. Together:': matrix 共有 {variants} 个变体，合计：
Agent: 被测 Agent
Evaluator: 评测 Agent
', roughly {cost}': ，约 {cost}
', price unknown': ，价格未知
'{role}: {calls:,} calls{price}.': '{role}：调用 {calls} 次{price}。'
There is no run under reports/ yet.: reports/ 下还没有运行记录。

# core
there was no complete reply within {seconds:g} s. If it needs longer, raise `timeout`.: '{seconds} 秒内没有收到完整的回复。如果需要更久，请调高 `timeout`。'
'{sheet}row {number}': '{sheet}第 {number} 行'
'{where}: {problem}': '{where}: {problem}'
'{n} more faults are not listed.': 另有 {n} 个错误没有列出。
' Did you mean "{name}"?': 是不是想写“{name}”？
', and {n} more': ，另有 {n} 个
' There are: {names}{more}.': 可选的有：{names}{more}。
'{problem}.': '{problem}。'
the environment variable {name} is not set. Set it before a run.: 环境变量 {name} 未设置。请在运行前设置。
'{name} holds no whole number. Correct it, or write ${{name}} to send it as text.': '{name} 的值不是整数。请改正，或写成 ${{name}} 按文本发送。'
'{name} holds a character that a header cannot carry. Copy its value again.': '{name} 含有请求头不能携带的字符。请重新复制它的值。'
must be an address that starts with http:// or https://: 必须是以 http:// 或 https:// 开头的地址
it is nested deeper than the limit of {most}: 嵌套超过了 {most} 层的上限
the key "{key}" appears twice, with different values: 键“{key}”出现了两次，且取值不同
'{spelling} is not a JSON number': '{spelling} 不是合法的 JSON 数字'
'"{path}" may pass through one list, as in items[id].score or items[].score': “{path}”最多只能经过一个列表，如 items[id].score 或 items[].score

# dataset
line: 行
row: 行
'{unit} {first} and {unit} {number} have the same id, "{id}"': 第 {first} {unit}和第 {number} {unit}的编号相同，都是“{id}”
'{problem}. Give each case its own.': '{problem}。请给每个用例不同的编号。'
'{key}: there is no column or key "{name}".{advice}': '{key}：没有“{name}”这一列或字段。{advice}'
turns must be a list, like ["Hello", "And then?"]. {advice}: turns 必须是列表，如 ["你好", "然后呢？"]。{advice}
'the case has no input: nothing in it is meant for the agent.': 这个用例没有输入：其中没有任何内容是给被测 Agent 的。
'"{key}" holds a ground_truth, which would reach the agent. Move it to the top of the case, or if this is the whole case, name it {column}. {advice}.': “{key}”中含有 ground_truth，会被发给被测 Agent。请把它移到用例的最外层；如果这就是整个用例，请改名为 {column}。{advice}。
the id must be text or a number, not {value}.: 编号必须是文本或数字，不能是 {value}。
the id {value} {problem}: 编号 {value} {problem}
'{name} is given twice, as {first} and as {second}. Keep one': '{name} 给了两次，分别是 {first} 和 {second}。请只保留一个'
tags must be a list of words, like ["edge", "long"]. {advice}: tags 必须是词的列表，如 ["边界", "长文本"]。{advice}
If it is meant for the agent, list "{key}" under dataset.input: 如果它是给被测 Agent 的，请把“{key}”列入 dataset.input
in a header, a list of keys follows {mark}, like ["metadata", "a.b"]: 表头中 {mark} 的后面应是键的列表，如 ["metadata", "a.b"]
the case is larger than the limit of {most} MB. Shorten it.: 用例超过了 {most} MB 的上限。请缩短。
there are more cases than the limit of {most:,}. Split the dataset.: 用例数超过了 {most} 个的上限。请拆分评测集。
unpacked, the workbook is larger than the limit of {most} GB. Split it.: 工作簿解压后超过了 {most} GB 的上限。请拆分。
this kind of file is not read. Save it as {kinds}.: 无法读取这种文件。请另存为 {kinds}。
the file is empty.: 文件是空的。
'this is not a workbook: {problem}': 这不是工作簿：{problem}
this is a workbook renamed to {suffix}. Rename it to {real}.: 这是一个被改名为 {suffix} 的工作簿。请把扩展名改为 {real}。
a {suffix} file has no sheets. Remove dataset.sheet.: '{suffix} 文件没有工作表。请去掉 dataset.sheet。'
this is a folder. Name the file in it that holds the cases.: 这是文件夹。请指定其中存放用例的文件。
there is no such file. Check the path.: 找不到这个文件。请检查路径。
it is HTML or XML renamed to {suffix}. Open it in a spreadsheet and save it as .xlsx.: 它是被改名为 {suffix} 的 HTML 或 XML。请用表格软件打开，另存为 .xlsx。
it is JSON text renamed to {suffix}. Rename it to .jsonl.: 它是被改名为 {suffix} 的 JSON 文本。请把扩展名改为 .jsonl。
it is damaged or of another kind. Save it again as .xlsx.: 文件已损坏，或是别的格式。请重新另存为 .xlsx。
it looks like a CSV renamed to {suffix}. Rename it to .csv.: 它像是被改名为 {suffix} 的 CSV。请把扩展名改为 .csv。
'the file cannot be read: {cause}. Is it open in a program?': 无法读取文件：{cause}。是否正被其他程序打开？
'dataset.encoding: there is no encoding "{encoding}". Try utf-8, gb18030 or utf-16.': dataset.encoding：没有“{encoding}”这种编码。请试试 utf-8、gb18030 或 utf-16。
"the file is not {encoding} text. Save it as UTF-8, or set dataset.encoding in the plan: gb18030 (Chinese Windows), utf-16 (Excel's Unicode Text) or cp1252 (Western Windows).": 文件不是 {encoding} 编码的文本。请另存为 UTF-8，或设置 dataset.encoding：gb18030（中文 Windows）、utf-16（Excel 的“Unicode 文本”）或 cp1252（西文 Windows）。
the row has more values than the limit of {most:,}. Check its quotes.: 这一行的值超过了 {most} 个的上限。请检查引号。
'{label}, row {number}': '{label}, 第 {number} 行'
a quote is not closed, or else {problem}: 有引号没有闭合，或者{problem}
the quotes do not pair up (the row starts at line {line}). Put the whole cell in double quotes, and write each quote inside it twice ("").: 引号不成对（这条记录从第 {line} 行开始）。请把整个单元格放在双引号里，其中的每个引号写两遍（""）。
numbers: 数字
TRUE or FALSE: TRUE 或 FALSE
'{name} is the text "{text}", but most cases have {kind}. Check the column.': '{name} 是文本“{text}”，但多数用例是{kind}。请检查这一列。'
this row and the one above it are read as one header.: 这一行和上一行合起来作为表头读取。
this row is taken for the header, and the rows above it are not read as cases.: 这一行被当作表头，它上面的行不作为用例读取。
this cell {problem}: 这个单元格{problem}
'the header row seems to be missing: this cell holds a value, not a name. Put a row of column names, such as {column} or id, above the cases.': 似乎缺少表头：这个单元格里是数据，不是列名。请在用例上方加一行列名，如 {column} 或 id。
either this row or row {lower} could be the header. Delete the rows above the header, or if this row is the header, add a column named id.: 这一行和第 {lower} 行都可能是表头。请删除表头上方的行；如果这一行就是表头，请加一列 id。
this case is above the header in row {number}. Move it below.: 这个用例在表头（第 {number} 行）的上方。请把它移到表头下面。
give a list of dicts or a DataFrame. A file is the plan's `dataset`.: 请传入 dict 的列表或 DataFrame。文件请写在方案的 `dataset` 中。
'a case must be a dict, such as {"question": "..."}.': '用例必须是 dict，如 {"question": "..."}。'
the case holds itself, or is nested too deeply.: 用例包含了它自身，或嵌套太深。
there are no cases. Give at least one.: 没有用例。请至少给一个。
two columns are named "{name}". Rename one.: 有两列都叫“{name}”。请给其中一列改名。
the case holds an infinite number, which JSON cannot. Write it as text.: 用例中有无穷大，JSON 无法表示。请写成文本。
the case holds a value of the type {kind}. Give text, numbers, lists and dicts.: 用例中有 {kind} 类型的值。请只用文本、数字、列表和 dict。
gives "{header}" the key "{key}", which would reach the agent. Only ground_truth and metadata take a dot: 把“{header}”对应到“{key}”，这会被发给被测 Agent。只有 ground_truth 和 metadata 后面可以带点
gives both "{first}" and "{header}" the key "{key}". Give each its own: 把“{first}”和“{header}”都对应到“{key}”。请各用一个字段名
'dataset.columns: there is no column "{name}".{advice}': dataset.columns：没有“{name}”这一列。{advice}
'dataset.columns: "{name}" names {cell} again. Keep one.': dataset.columns：“{name}”再次指向了 {cell}。请只保留一个。
'dataset.columns: "{name}" fits several columns. Write one of {listed}.': dataset.columns：“{name}”对应多列。请写成其中之一：{listed}。
leads to {host}, which is this machine or in a private network. If you trust that host, list it in dataset.image_hosts.: 指向 {host}，那是本机或内网地址。如果信任它，请列入 dataset.image_hosts。
leads to no http:// or https:// address. Correct it.: 没有指向 http:// 或 https:// 地址。请改正。
did not arrive within {seconds} seconds. Try again, or save it beside the dataset.: 在 {seconds} 秒内没有下载完。请重试，或把它存到评测集旁边。
is redirected more than {most} times. Give its own address.: 的重定向超过了 {most} 次。请直接给出最终地址。
could not be fetched from {host} ({cause}). Check the address and the network. A proxy is used only for the hosts in dataset.image_hosts.: 无法从 {host} 下载（{cause}）。请检查地址和网络。只有 dataset.image_hosts 中的主机才会走代理。
'could not be fetched: the server answered {status}. Check the address.': 无法下载：服务器返回 {status}。请检查地址。
pictures pasted into an .ods file are not read. Save it as .xlsx.: 粘贴在 .ods 文件中的图片不会被读取。请另存为 .xlsx。
no case has the input "{key}".{advice}: 没有用例带有输入“{key}”。{advice}
no picture is read for "{key}". Paste them into its column of an .xlsx file.: 没有读到“{key}”的图片。请把图片粘贴到 .xlsx 文件的这一列中。
no case has a picture for "{key}". Paste them into its column of an .xlsx file.: 没有用例带有“{key}”的图片。请把图片粘贴到 .xlsx 文件的这一列中。
is a data address. Save it as a file beside the dataset, and name the file.: 是 data 地址。请把它存成文件放在评测集旁边，再填写文件名。
is outside the dataset's folder. Copy it into that folder.: 不在评测集所在的文件夹内。请把它复制进去。
was pasted in WPS, but this file does not hold it. Save it there as .xlsx.: 是在 WPS 中粘贴的，但这个文件里没有它。请在 WPS 中另存为 .xlsx。
is not there. Its path starts at the dataset's folder.: 不存在。路径从评测集所在的文件夹算起。
'cannot be read: {cause}.': 无法读取：{cause}。
the image "{name}" {problem}: 图片“{name}”{problem}
is larger than the limit of {most} MB. Shrink it.: 超过了 {most} MB 的上限。请缩小。
is not a PNG, JPEG, WebP or GIF file. Save it as one of those.: 不是 PNG、JPEG、WebP 或 GIF 文件。请另存为其中一种。
this column's pictures are not read. If they are for the agent, make the column an input and list its key in dataset.images.: 这一列的图片不会被读取。如果是给被测 Agent 的，请把这一列设为输入，并把它的字段名列入 dataset.images。
this picture is not read, as it lies in no case's row. If it is a case's, move it into its cell.: 这张图片不在任何用例的行内，不会被读取。如果它属于某个用例，请移到对应的单元格里。
this picture has no size, as after its row was deleted or filtered out, and is not read.: 这张图片没有尺寸（可能所在的行被删除或筛掉了），不会被读取。
this cell names a file, which is read in place of the picture over it.: 这个单元格填了文件名，将读取该文件，而不是盖在上面的图片。
this row holds only a picture, and is read as a case.: 这一行只有图片，仍作为用例读取。
this picture reaches into other cells, and is read as this one's. Fit each into its cell.: 这张图片伸进了别的单元格，按属于这个单元格读取。请把每张图片放进各自的单元格。
pictures lie on top of each other here, and all are read. Delete any that is left over.: 这里有图片叠在一起，都会被读取。请删除多余的。
has a picture that lies across two rows. Move it into the row that it is of.: 里有一张图片跨了两行。请把它移到所属的那一行。
holds a picture. List its column in dataset.images.: 里有图片。请把这一列列入 dataset.images。
'{key} is given in two columns. Keep one': 有两列都给出了 {key}。请只保留一列
a cell of this row holds an error, and is written as blank.: 这一行有单元格是错误值，已写为空白。
'{name} cannot be read: {problem}.': 无法读取 {name}：{problem}。
'{name} is not JSON: {problem}.': '{name} 不是合法的 JSON：{problem}。'
'{name} must be a JSON object, like {"title": "..."}, not {found}.': '{name} 必须是 {"title": "..."} 这样的 JSON 对象，不能是 {found}。'
row under the header: 表头下面的每一行
there are no cases. Add one on each {place}.: 没有用例。请在{place}写一个用例。
'dataset.columns: no line has the key "{name}".': dataset.columns：没有哪一行带有键“{name}”。
the line: 这一行
this is a JSON list, or JSON over several lines. Write one whole object on each line.: 这是 JSON 列表，或跨了多行的 JSON。请每行写一个完整的对象。
this row looks like a total, and is left out.: 这一行像是合计行，已略过。
this row has neither input nor ground truth, and is left out.: 这一行既没有输入也没有标准答案，已略过。
this row looks like a total, not a case. If it is one, delete it.: 这一行像是合计行，不是用例。如果是，请删除。
'{problem} If not, give it another id.': '{problem}如果不是，请换一个编号。'
the id is blank, so the row is read as case {number}.: 编号为空，这一行按用例 {number} 读取。
the row has neither input nor ground truth. Fill it in, or delete it.: 这一行既没有输入也没有标准答案。请补全或删除。
'read as blank: this cell {problem}': 按空白读取：这个单元格{problem}
'the JSON in this cell cannot be read: {problem}': 无法读取这个单元格中的 JSON：{problem}
'{value} {problem}': '{value} {problem}'
'"{text}" may be a number with a decimal comma. Write a number like 1234.5 and a list like [1, 2], or save the sheet as .xlsx': “{text}”可能是用逗号作小数点的数字。数字请写成 1234.5，列表请写成 [1, 2]，或把表格另存为 .xlsx
'If it is a number, enter it like 1234.5: no unit, no padding zeros, no text format.': 如果是数字，请写成 1234.5 这样：不带单位，不补零，不设为文本格式。
'"{text}" is read as text. {advice}': “{text}”按文本读取。{advice}
'{part} is not JSON: {problem}': '{part} 不是合法的 JSON：{problem}'
'this cell is read as text, as it is not JSON: {problem}.': 这个单元格不是合法的 JSON，按文本读取：{problem}。
'{problem} Check the whole column.': '{problem}请检查整列。'
'{column} {problem}': '{column} {problem}'
'{column} is blank, but its row is not. Fill it in, or delete the row.': '{column} 为空，但这一行有其他内容。请补全，或删除这一行。'
holds the error {code}. Put the formula right, or type the value.: 是错误值 {code}。请改正公式，或直接输入值。
holds a formula that was never calculated. Recalculate the workbook and save it.: 里的公式从未计算过。请重新计算工作簿并保存。
a comma is missing: 缺少逗号
a colon is missing: 缺少冒号
a key in double quotes is missing: 缺少带双引号的键
a value is missing, or text lacks its double quotes,: 缺少值，或文本没有加双引号
a closing quote is missing for the text that starts: 从这里开始的文本缺少右引号
a backslash must be written twice: 反斜杠要写两遍
more text follows the end of the JSON: JSON 结束后还有多余的文字
at character {n}: 第 {n} 个字符处
'it ends too soon, {place}: a closing bracket or a value is missing': 内容在{place}提前结束，缺少右括号或值
'{cause} {place}': '{place}，{cause}'
there is a comma too many at character {n}: 第 {n} 个字符处多了一个逗号
a curly quote ” stands for a straight one (") near character {n}: 第 {n} 个字符附近的中文引号 ” 应为英文引号（"）
it must start with {, not with "{rest}": 必须以 { 开头，而不是“{rest}”
the curly quote {sign} must be a straight one ("): 中文引号 {sign} 应为英文引号（"）
the single quote must be a double one ("): 单引号应为双引号（"）
the full-width sign {sign} must be {full_width}: 全角符号 {sign} 应为 {full_width}
a full-width or special space (U+{sign:04X}) must be a plain one: 全角或特殊空格（U+{sign}）应为普通空格
'{word} must be {right}': '{word} 应为 {right}'
'is a number too long to be exact: its last digits are lost. Format the column as text, and enter the values again.': 是一个过长的数字，末几位已经丢失。请把这一列设为文本格式，再重新输入。
Put it right, or type the plain value without {mark}: 请改正，或去掉 {mark} 直接输入值
'what follows {mark} is not JSON: {problem}. {advice}': '{mark} 后面的内容不是合法的 JSON：{problem}。{advice}'
the sheet is empty. Name another in dataset.sheet.: 工作表是空的。请用 dataset.sheet 指定另一张。
'dataset.sheet: there is no sheet "{wanted}".{advice}': dataset.sheet：没有工作表“{wanted}”。{advice}
the cases seem to be on this hidden sheet. Name the sheet to read in dataset.sheet.: 用例似乎在这张隐藏的工作表上。请用 dataset.sheet 指定要读取的工作表。
the workbook is empty.: 工作簿是空的。
'more than one sheet could be the dataset: {listed}. Name one in dataset.sheet.': 有多张工作表都可能是评测集：{listed}。请用 dataset.sheet 指定一张。
only this sheet is read. If another is meant, name it in dataset.sheet.: 只读取这一张工作表。如果要读别的，请用 dataset.sheet 指定。
this row repeats the header, and is left out.: 这一行重复了表头，已略过。
this row is one cell across the table, such as a heading or a remark, and is left out.: 这一行是横跨整张表的一个单元格（如小标题或备注），已略过。
the row has {count} values, but the header has {named}. Put double quotes around a value that holds {separator}.: 这一行有 {count} 个值，而表头有 {named} 列。含有 {separator} 的值请加上双引号。
the row has only {count} of the header's {named} values. The rest are read as blank.: 表头有 {named} 列，这一行只有 {count} 个值，其余按空白读取。
a cell of the header is merged into this row, which holds a case. Unmerge it.: 表头的单元格合并到了这一行，而这一行是用例。请取消合并。
the header "{column}" is also in {twin}. Rename or delete one column.: 表头“{column}”在 {twin} 也出现了。请给其中一列改名，或删除它。
this header is blank, but {cell} under it is not.: 这个表头为空，但它下面的 {cell} 有内容。
'{problem} The column is not read. To keep it, name it.': '{problem}这一列不会被读取。如需保留，请给它起个列名。'
'{problem} Name the column, or delete it.': '{problem}请给这一列起个列名，或删除它。'
is merged with {cell}, of another column. Unmerge them.: 与另一列的 {cell} 合并了。请取消合并。
' and ': ' 和 '
the sheet has values as far out as {cells}, which is past the limit of what can be loaded. Delete the stray cells, or copy the table to a new workbook.: 工作表远至 {cells} 都有内容，超过了可加载的上限。请删除零散的单元格，或把表格复制到新的工作簿。
the workbook has a password. Save a copy without one.: 工作簿有密码。请另存一份没有密码的。
in one cell, {problem}: 有一个单元格中的{problem}
the file is damaged, or is not a workbook ({cause}). Save it again as .xlsx.: 文件已损坏，或不是工作簿（{cause}）。请重新另存为 .xlsx。

# evaluator
it said nothing to the agent. A dialogue needs a model and a server that call tools.: 它没有对被测 Agent 说任何话。对话需要支持工具调用的模型和服务。

# features
must be 1 or more.: 必须不小于 1。
this run's verdicts were recorded elsewhere, so there is no evaluator to ask: 这次运行的评测结论是现成的，没有评测 Agent 可问
'{problem}. Measure them with harness calibrate.': '{problem}。请用 harness calibrate 检验这些结论。'
this run has no labels. Draw rows to label with --sample 50.: 这次运行还没有人工标注。请用 --sample 50 抽取要标注的用例。
only {n:,} judged cases are without a label.: 已评测而尚未标注的用例只有 {n} 个。
'give it or --tune: first draw the rows and label them, then tune.': 不能与 --tune 同时使用：先抽取并标注，再调优。
name the new prompt and a limit, as in --out evaluator.v2.md --max-calls 300.: 请指定新提示词的文件名和调用上限，如 --out evaluator.v2.md --max-calls 300。
this is for --tune. Without that, no model is called.: 这个选项只用于 --tune。不加 --tune 不会调用模型。
'give it or --labels: first draw the rows, then read their labels.': 不能与 --labels 同时使用：先抽取用例，再读入标注。
names the workbook of a sample, as in --sample 50 --out labels.xlsx.: 用于指定抽样的工作簿，如 --sample 50 --out labels.xlsx。
1 earlier label: 1 条原有标注
'{n:,} earlier labels': '{n} 条原有标注'
'this changed {counted}: {listed}. Only the new ones count.': 改动了 {counted}：{listed}。以新的为准。
no row has a verdict and lacks a label, so there is none to draw.: 没有已评测而尚未标注的用例，无可抽取。
give a name of 1 to {most} characters.: 请给出 1 到 {most} 个字符的名字。
this says whose labels a file holds. Give --labels or --sample too.: 用于说明标注是谁做的，请同时给出 --labels 或 --sample。
The labels are kept, and harness report puts them in the reports.: 标注已保存，执行 harness report 即可写入报告。
The run has changed since this page was loaded. Load it again.: 本页加载之后，这次运行有了变化。请重新加载。
give a whole number from {low} to {high}.: 请给出 {low} 到 {high} 的整数。
a label cannot be made blank here. Do that in the dataset itself.: 这里不能把标注清空。请直接在评测集中修改。
a list in JSON: JSON 列表
this label must be {kind}, and "{text}" is not.: 这个标注必须是{kind}，而“{text}”不是。
it no longer has case "{id}" with the same input: 其中已没有输入相同的用例“{id}”
'{problem}. Withdraw that correction.': '{problem}。请撤回这条改正。'
it has all of these labels already, so nothing is written.: 其中的标注已经是改正后的值，所以没有写出文件。
this dataset is outside the workspace, where nothing is written from here.: 这个评测集在工作区之外，这里不会向工作区之外写入文件。
it exists, and may hold labels: 它已存在，里面可能有标注
'this file is not written: {problem}. Name another with --out.': 没有写入这个文件：{problem}。请用 --out 另指定一个。
'{file} cannot be written: {problem}. No label was kept.': 无法写入 {file}：{problem}。标注均未保存。
'{name} of case "{id}" from {old:g} to {new:g}': 用例“{id}”的 {name} 由 {old} 改为 {new}
there is no column named id. Add one that holds each case's id.: 没有名为 id 的列。请加一列，填写每个用例的编号。
there is no column of labels. Name one {expected}.: 没有标注列。请把标注列命名为 {expected}。
' or ': ' 或 '
case "{id}" has another label in {first_at}. Keep one.: 用例“{id}”在 {first_at} 另有不同的标注。请只保留一个。
no row is labelled. Fill in {columns}, and save the file.: 没有任何一行有标注。请填写 {columns} 并保存文件。
this row has no verdict, so its label does not count yet.: 这一行没有评测结论，它的标注暂不计入。
the When of {name} does not hold here, so this label does not count.: '{name} 的 When 条件在这里不成立，这条标注不计入。'
the evaluator judges no rule or rubric "{name}".{advice}: 评测 Agent 没有评判名为“{name}”的规则或评分标准。{advice}
'"{text}" is no share of the items of {name}': “{text}”不是 {name} 的条目占比
'{problem}. Give one such as 67% or 2/3, or leave it blank.': '{problem}。请填 67% 或 2/3 这样的比例，或留空。'
a whole number from {low} to {high}: ' {low} 到 {high} 的整数'
yes or no: “是”或“否”
'"{text}" is not on the scale of {name}': “{text}”不在 {name} 的取值范围内
'{problem}. Give {scale}, or leave it blank.': '{problem}。请填{scale}，或留空。'
this row has a label but no id. Give it its case's id.: 这一行有标注但没有编号。请填上用例的编号。
the run has no case "{text}". Use the ids in its results.xlsx.: 这次运行中没有用例“{text}”。请使用其 results.xlsx 中的编号。
this label is for another answer than this run gave to case "{id}": 这条标注针对的不是这次运行对用例“{id}”的回答
"{problem}. Draw this run's own rows with --sample.": '{problem}。请用 --sample 从这次运行中抽取。'
a label without a `repeat` is taken to be for repeat 0.: 没有 `repeat` 的标注按第 0 次重复处理。
there is no repeat "{text}": 没有第“{text}”次重复
"{problem}. This run's are numbered 0 to {last}.": '{problem}。这次运行的重复编号是 0 到 {last}。'
its verdicts are recorded, so there is no model to try a prompt on.: 它的评测结论是现成的，没有模型可用来试提示词。
'{count} labelled cases cannot show a gain: it takes at least {least}.': '{count} 个已标注的用例不足以证明提升，至少需要 {least} 个。'
'{problem} Draw rows to label with --sample 50.': '{problem}请用 --sample 50 抽取要标注的用例。'
They have changed since the run.: 它们在那次运行之后有改动。
copy the run's includes and word lists to where this prompt looks for them: 请把那次运行引用的文件和词表复制到这个提示词查找它们的位置
'{advice}. {problem}': '{advice}。{problem}'
this was edited after the run. The new prompt lacks the edit.: 这个文件在运行之后改过，新提示词不含这些改动。
it takes two runs, and makes no leaderboard. Compare the best two.: 它只比较两次运行，不生成排行榜。请对比最好的两个。
'the comparison cannot be written here: {cause}. Name another folder with --out.': 无法在这里写入对比报告：{cause}。请用 --out 另指定一个文件夹。
a .jsonl file has no columns. `harness check` shows what the agent gets.: .jsonl 文件没有列。`harness check` 可以显示被测 Agent 收到的内容。
'{n} more of: {cases}': '{cases} 还差 {n} 个'
'{field} = {name}, which no case has': '{field} = {name}，还没有这样的用例'
'{field} = {name}, which is rare': '{field} = {name}，这样的用例很少'
true or false: 布尔值
a number: 数字
a list: 列表
an object: 对象
no other case has the input "{unknown}": 其他用例都没有输入“{unknown}”
missing: 缺失
'{key} is {text}, where other cases have {others}': '{key} 为 {text}，而其他用例是{others}'
a model cannot supply this plan's images or recorded answers. Use `harness dataset add`.: 这个方案需要的图片或现成回答，模型无法提供。请用 `harness dataset add`。
the model's case {n}: 模型写的第 {n} 个用例
it was cut off, refused or filtered: 它被截断、拒绝或拦截了
it is not one JSON object with "reason" and "labels": 它不是一个带有 "reason" 和 "labels" 的 JSON 对象
it gives no "reason": 它没有给出 "reason"
'"labels" lacks {lacking}': '"labels" 缺少 {lacking}'
'{name} is {text}, which is none of {choices}': '{name} 为 {text}，不在 {choices} 之中'
'{name} is {text}, which is not the {kind} that was asked for': '{name} 为 {text}，不是所要求的类型（{kind}）'
plain value: 简单值
no case has the tag "{tag}".{advice}: 没有用例带有标签“{tag}”。{advice}
no case has the class "{value}".{advice}: 没有用例属于类别“{value}”。{advice}
no case has {name}.{advice}: 没有用例带有 {name}。{advice}
a header: 有一个表头
'{header} is longer than the {most:,} characters that an Excel cell holds.': '{header} 超过了 Excel 单元格能容纳的 {most} 个字符。'
'{problem} Write a .csv file instead.': '{problem}请改写成 .csv 文件。'
a picture is larger than the limit of {limit} MB. Shrink it.: 有图片超过了 {limit} MB 的上限。请缩小。
this workbook's pictures are not copied.: 这个工作簿中的图片不会被复制。
this picture is not copied, as it fills no blank cell of a case ({n} in all).: 这张图片不在任何用例的空白单元格上，不会被复制（共 {n} 张）。
'the call failed: {problem}': 调用失败：{problem}
"the model's reply was not used: {problem}.": 模型的回复未被采用：{problem}。
Add one such as accuracy(label).: 请添加一个，如 accuracy(label)。
no measure reads ground truth, so none is missing. {advice}: 没有度量用到标准答案，因此无所谓缺失。{advice}
'the model could not tell: {reason}': 模型无法判断：{reason}
with dataset.columns, only a flat sheet gets a next version. Write one with `harness dataset unpack PLAN OUT`, and name that in the plan.: 使用 dataset.columns 时，只有平铺的表格才能生成下一版。请用 `harness dataset unpack PLAN OUT` 写出一份，并在方案中改用它。
this file has the cases' keys. For it, remove dataset.columns.: 这个文件的表头已是用例的字段名。使用它时请去掉 dataset.columns。
the new file is UTF-8. For it, remove dataset.encoding.: 新文件是 UTF-8 编码。使用它时请去掉 dataset.encoding。
the new file has the cases without this workbook's formatting and other sheets.: 新文件只有用例，不含这个工作簿的格式和其他工作表。
a .jsonl file is written, as {problem}: 改为写入 .jsonl 文件，因为{problem}
If it is a label, name the plan in place of the dataset.: 如果它是标注，请把参数从评测集换成方案。
'{cases} of the new cases lack the input "{key}", which all others have. {advice}': 有 {cases} 个新用例缺少输入“{key}”，而其他用例都有。{advice}
"none of the dataset's inputs ({inputs}) has a value here, among: {theirs}.": 评测集的输入（{inputs}）在这里都没有值，这里有的是：{theirs}。
'{problem} Such lines are left out: {skipped} in all.': '{problem}这样的行已略过，共 {skipped} 行。'
"{problem} Give the log's columns or keys the dataset's names.": '{problem}请把日志的列名或键名改成与评测集一致。'
this kind of file is not written. End it with {formats}.: 无法写入这种文件。扩展名请用 {formats}。
this file exists, and is never overwritten. Choose another name.: 这个文件已存在，不会被覆盖。请换一个文件名。
'this file cannot be written: {cause}.': 无法写入这个文件：{cause}。
cases without an id are known by their row numbers, which change. Add a sample_id.: 没有编号的用例以行号为编号，而行号会变。请加一列 sample_id。
the cases have {n:,} fields, and a sheet holds {most:,} columns.: 用例共有 {n} 个字段，而一张工作表最多 {most} 列。
'{problem} Split the dataset.': '{problem}请拆分评测集。'
"the model's call failed: {problem}": 调用模型失败：{problem}
the model refused the request. Try another model.: 模型拒绝了请求。请换一个模型试试。
none of the model's {n} replies could be used. Of the last, {problem}.: 模型的 {n} 次回复都无法使用。最后一次：{problem}。
it was too long, and was cut off: 回复太长，被截断了
it held no whole JSON object: 回复中没有完整的 JSON 对象
it had the wrong shape ({problems}): 回复的结构不对（{problems}）
'"{name}" is reserved, so choose another name': “{name}”是保留名称，请换一个
"the model's cases cannot be kept: {problem}": 无法保存模型写的用例：{problem}
'Putting right: {problem}': 正在修正：{problem}
Drafting metrics, rules and rubrics.: 正在起草指标、规则和评分标准。
Writing cases.: 正在编写用例。
Matching the sheet's columns to the answer's fields.: 正在把表格的列与回答的字段对应起来。
this file is empty. Write the background in it, or leave it out.: 这个文件是空的。请写入业务背景，或不指定它。
the model wrote only {cases} of the {cases_wanted} cases that it was asked for.: 要求写 {cases_wanted} 个用例，模型只写了 {cases} 个。
'{problem} Add your own, or try `harness dataset generate`.': '{problem}请自己补充，或试试 `harness dataset generate`。'
'Or draft with the embedded model, which needs no key: --model local': 也可以用内置模型起草，不需要密钥：--model local
'{problem} {advice}': '{problem}{advice}'
a name has up to 80 letters, digits, dots, - and _.: 名称最多 80 个字符，只能用文字、数字、点、- 和 _。
a draft would overwrite this file. Choose another name with --name.: 初稿会覆盖这个文件。请用 --name 换一个名称。
a draft needs a folder of this name.: 初稿需要一个同名的文件夹。
'{path} cannot be written: {cause}.': 无法写入 {path}：{cause}。
this file is empty. Name the agent's system prompt.: 这个文件是空的。请指定被测 Agent 的系统提示词。
a compatible/ model needs an address. Add --set assistant.base_url=URL.: compatible/ 模型需要地址。请加上 --set assistant.base_url=URL。
name one of its keys, as in --set {key}.KEY=VALUE.: 请指定它下面的某一项，如 --set {key}.KEY=VALUE。
a draft writes its own. Change the plan afterwards.: 这一项由初稿自己生成。请之后再修改方案。
add --dataset FILE, the sheet with that column.: 请加上 --dataset FILE，指定含有该列的表格。
a run would overwrite {file} here. Choose another folder.: 运行会覆盖这里的 {file}。请换一个文件夹。
'the leaderboard cannot be written here: {cause}. Name another folder with --out.': 无法在这里写入排行榜：{cause}。请用 --out 另指定一个文件夹。
there is nothing to be behind. Add `matrix` to the plan, or --baseline.: 没有可比较的对象。请在方案中添加 `matrix`，或加上 --baseline。
it takes a matrix or a baseline, not both. Make the baseline a variant.: matrix 和基线只能用一个。请把基线写成一个变体。
a batch pays for all of its calls at once. Run without one of the two.: 批处理会一次付清所有调用的费用。请去掉两者之一。
the variants must have the same cases, and the matrix varies {key}.: 各变体的用例必须相同，而 matrix 改变了 {key}。
--stop-early needs a mean of the cases' values on a fixed scale, and {text} is none. Rank by the pass rate, accuracy, recall, a rule or a rubric, or run without --stop-early.: --stop-early 需要取值范围固定、按用例求平均的指标，而 {text} 不是。请按通过率、accuracy、recall、规则或评分标准排名，或不加 --stop-early。
its reply was cut off at the token cap. Raise the cap in assistant.params.: 回复因达到 token 上限而被截断。请在 assistant.params 中调高上限。
none of its {n} replies could be read. Try again, or set another assistant.model.: 它的 {n} 次回复都无法解析。请重试，或换一个 assistant.model。
'{model} gave no explanation: {problem} The run and its reports are unchanged.': '{model} 没有给出分析：{problem}运行记录和报告都没有改动。'
a run is left out. {problem}: 略过了一次运行。{problem}
is version {version}: 是版本 {version}
has no `version` in its front matter: 的文件头中没有 `version`
the dataset was made for version {made_for} of the agent's prompt, which {now}. See that its labels still hold, then update dataset.for_prompt.: 评测集是为被测提示词的版本 {made_for} 制作的，而现在的提示词{now}。请确认标注仍然适用，再更新 dataset.for_prompt。
this prompt has changed since the run of {started:%Y-%m-%d %H:%M}, but is still version {version}. Give it a new `version`.: 这个提示词在 {started} 的运行之后改过，但版本仍是 {version}。请更新 `version`。
only a model's prompt can be rewritten. Give the plan agent.model and agent.prompt.: 只有模型的提示词才能改写。请在方案中设置 agent.model 和 agent.prompt。
'`improve` counts each call as it makes it. Take this key out.': '`improve` 需要逐次统计调用。请去掉这一项。'
recorded verdicts cannot judge a new prompt's answers.: 现成的评测结论无法评判新提示词的回答。
'{kept} cases cannot show a gain: it takes {least} at the very least.': '{kept} 个用例不足以证明提升，至少需要 {least} 个。'
'{problem} `harness dataset generate` writes more.': '{problem}可用 `harness dataset generate` 生成更多。'
'{problem} Put it back, or a new search begins.': '{problem}请恢复它，否则会重新开始搜索。'
best.: 目前最好。
no better.: 没有更好。
fixed nothing.: 没有修好任何用例。
repeated.: 与之前的重复。
no prompt.: 没有给出提示词。
refused.: 未被接受。
one rewrite and its test take about {least} calls. Allow as many.: 改写一次并检验约需 {least} 次调用。请至少允许这么多。
Testing round {best} and the old prompt on {n} held-out cases.: 正在 {n} 个留出用例上检验第 {best} 轮的提示词和旧提示词。
'the search cannot be stored: {cause}.': 无法保存搜索进度：{cause}。
too many held-out rows could not be measured.: 未能评测的留出用例太多。
'{target} cannot be written: {cause}. It is {kept}.': 无法写入 {target}：{cause}。内容保存在 {kept}。
Running the old prompt on {n} cases.: 正在用旧提示词运行 {n} 个用例。
too many rows could not be measured. `{show}` gives the causes.: 未能评测的用例太多。可用 `{show}` 查看原因。
'Round {number}: {problem} {used} calls so far.': 第 {number} 轮：{problem}已调用 {used} 次。
the budget of ${budget:g} is spent. Raise `budget` in the plan.: ${budget} 的预算已用完。请调高方案中的 `budget`。
the {most} calls of --max-calls are spent. Raise it.: --max-calls 允许的 {most} 次调用已用完。请调高。
'the calls cannot be counted: {cause}.': 无法记录调用次数：{cause}。
'stopped early: {problem}': 提前终止：{problem}
"the assistant's call failed: {problem}": 调用助手模型失败：{problem}
'the reports cannot be written: {cause}. What was answered is kept. Put that right, then: harness resume {folder}': 无法写入报告：{cause}。已得到的回答都已保存。解决后请运行：harness resume {folder}
no model or agent was called: 没有调用模型或 Agent
it ended in an error, with no answer: 以错误结束，没有回答
the messages were not recorded. Turn on OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT, and name any file of logs too: 没有记录消息内容。请开启 OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT，如有日志文件也请一并给出
too long. A .csv or .jsonl file takes more than an Excel cell does: 太长。.csv 或 .jsonl 文件比 Excel 单元格能容纳更多内容
a span does not follow the conventions: 有 span 不符合规范
'  {n:,} skipped: {cause}.': '  跳过 {n} 条：{cause}。'
'the spans cannot be sorted in this folder: {problem}.': 无法在这个文件夹中整理 span：{problem}。
no trace can become a case.: 没有一条 trace 能转成用例。
'there is no span here. Give OTLP JSON, which starts with {"resourceSpans": as the Collector''s file exporter writes it.': '这里没有 span。请提供 Collector 的 file exporter 写出的 OTLP JSON，它以 {"resourceSpans": 开头。'
what is not OTLP JSON was skipped ({broken:,} in all), so some traces may lack spans.: 已跳过不是 OTLP JSON 的内容（共 {broken} 处），部分 trace 可能缺少 span。
'this file cannot be read: {problem}.': 无法读取这个文件：{problem}。
there is no prompt to export. Add evaluator.prompt.: 没有可导出的提示词。请添加 evaluator.prompt。
'it cannot be written: {cause}.': 无法写入：{cause}。

# features/view
'{folder} is a link that leads out of the workspace.': '{folder} 是指向工作区之外的链接。'
'the page cannot be kept in {folder}: {cause}. Make room, or set HARNESS_CACHE.': '无法把页面保存到 {folder}：{cause}。请腾出空间，或设置 HARNESS_CACHE。'
'For colleagues: {address}': 给同事的地址：{address}
Whoever has the address can read and label every run. It is not encrypted.: 任何拿到地址的人都能查看和标注所有运行。传输未加密。
Serving this workspace. Ctrl-C stops it.: 正在提供这个工作区的页面。按 Ctrl-C 停止。
name an address of this computer, or 0.0.0.0 for all of them.: 请指定本机的一个地址，或用 0.0.0.0 表示全部地址。
this port cannot be had. Name another, or 0 for a free one.: 这个端口无法使用。请另选一个，或用 0 自动选择空闲端口。
this needs a process of its own, as a dataset's own Checks do until a run has finished them all, and `harness view` starts none. Use `harness report` or `harness compare`.: 这需要单独的进程（评测集自带的 Check 在一次运行把它们全部算完之前就是如此），而 `harness view` 不启动任何进程。请使用 `harness report` 或 `harness compare`。

# metrics
give either positive=CLASS or average="macro".: positive=CLASS 和 average="macro" 只能二选一。
write higher=false where a higher score means false, or leave it out.: 分数越高越表示否时请写 higher=false，否则请省略。
a percentile is a number from 1 to 100, as in percentile(latency, 95).: 百分位必须是 1 到 100 的数，如 percentile(latency, 95)。
'"{typed}" is no bound. Write a sign and a number, such as >= 90% or <= 5.': “{typed}”不是合法的界限。请写比较符号加数字，如 >= 90% 或 <= 5。

# models
'{name}: {cause} failed: {problem}': '{name}：{cause}失败：{problem}'
'{name}: {cause} failed: {host} answered {said}.': '{name}：{cause}失败：{host} 返回 {said}。'
'{host} answered {said}.': '{host} 返回 {said}。'
only {lines} of its {succeeded} replies came.: '{succeeded} 条回复只收到 {lines} 条。'
"this is no batch API's reply: {data}.": 这不是批处理 API 的回复：{data}。
(nothing): （空）
there was no complete reply within an hour.: 一小时内没有收到完整的回复。
its reply is too large to be a batch API's.: 回复太大，不像是批处理 API 的回复。
it could not be verified: 无法验证
"{name}: the certificate of {host} is not trusted: {cause}. If your company signs its own, set {role}.ca_file to its authority's PEM file.": '{name}：{host} 的证书不受信任：{cause}。如果公司使用自签证书，请把 {role}.ca_file 设为其 CA 的 PEM 文件。'
no connection to {host} could be made ({cause}). Check {role}.base_url and the network.: 无法连接 {host}（{cause}）。请检查 {role}.base_url 和网络。
the connection to {host} broke before the reply was whole ({kind}).: 回复还没收完，与 {host} 的连接就断开了（{kind}）。
'{key}_proxy is no address of an http:// or a socks5:// proxy. Correct it, or add {host} to no_proxy.': '{key}_proxy 不是 http:// 或 socks5:// 代理的地址。请改正，或把 {host} 加入 no_proxy。'
Download a GGUF build of the model and give its path, as in local/models/name.gguf.: 请下载该模型的 GGUF 版本并给出路径，如 local/models/name.gguf。
"{path} cannot be read: {cause}. A model's folder holds config.json, tokenizer.json and its safetensors.": 无法读取 {path}：{cause}。模型文件夹中应有 config.json、tokenizer.json 和 safetensors 权重。
'{path} is damaged or incomplete. Delete it and download it again.': '{path} 已损坏或不完整。请删除后重新下载。'
'{path} cannot be read: {cause}. Put the weights there.': 无法读取 {path}：{cause}。请把权重放到那里。
weights of type {dtype} cannot be converted. {advice}: 无法转换 {dtype} 类型的权重。{advice}
'this architecture cannot be converted: {key} is {found} in config.json. Only SmolLM3, SmolVLM and plain Llama models such as SmolLM2 can. {advice}': 无法转换这种架构：config.json 中 {key} 为 {found}。只支持 SmolLM3、SmolVLM 和 SmolLM2 这类普通的 Llama 模型。{advice}
only models with SmolLM's kind of tokenizer can be converted. {advice}: 只能转换与 SmolLM 使用同类分词器的模型。{advice}
'the weights do not fit config.json: {hub_name} should have the shape {shape}, but is {found}. {advice}': 权重与 config.json 不符：{hub_name} 的形状应为 {shape}，实际为 {found}。{advice}
the disk is too full for its {size:.1f} GB: 磁盘空间不足，需要 {size} GB
Converting the model (once): 正在转换模型（仅首次）
only a sentence-transformers model of the BERT family, with mean pooling, can be embedded. Serve another one yourself, and name it as compatible/ID.: 只能内置运行 BERT 系列、采用平均池化的 sentence-transformers 模型。其他模型请自行部署，并写成 compatible/ID。
Fetching {name} from the Hugging Face hub (once): 正在从 Hugging Face 下载 {name}（仅首次）
'{path} is not a GGUF file. Give a .gguf file, or a folder of safetensors.': '{path} 不是 GGUF 文件。请给出 .gguf 文件，或存放 safetensors 的文件夹。'
'{path} cannot be read: {cause}. Check its permissions.': 无法读取 {path}：{cause}。请检查权限。
'{path} is damaged or incomplete. Delete it and fetch it again.': '{path} 已损坏或不完整。请删除后重新获取。'
llama.cpp cannot load {model}. If the file is incomplete, delete it and fetch it again. Otherwise memory is short, or the architecture "{architecture}" needs a newer xllamacpp.: llama.cpp 无法加载 {model}。如果文件不完整，请删除后重新获取；否则是内存不足，或“{architecture}”架构需要更新的 xllamacpp。
ONNX Runtime cannot load {folder}. If it is incomplete, delete it to have it converted again. Otherwise memory is short.: ONNX Runtime 无法加载 {folder}。如果它不完整，删除后会重新转换；否则是内存不足。
'A local model needs the `local` extra: run `pip install ".[local]"` in a clone of prompt-harness.': 本地模型需要 `local` 扩展：请在 prompt-harness 的仓库目录中运行 `pip install ".[local]"`。
Check the folder: 请检查这个文件夹
Free some space: 请腾出一些空间
'the converted model cannot be written to {folder}: {cause}. {advice}, or set HARNESS_CACHE to another folder.': 无法把转换后的模型写入 {folder}：{cause}。{advice}，或把 HARNESS_CACHE 设为别的文件夹。
Waiting for another process to prepare {name}: 正在等待另一个进程准备 {name}
the path cannot be read ({problem}). Check it and its permissions.: 无法读取这个路径（{problem}）。请检查路径和权限。
there is no file or folder {path}. Give a .gguf file, a folder of safetensors, or a hub name such as SmolLM3-3B.: 找不到文件或文件夹 {path}。请给出 .gguf 文件、存放 safetensors 的文件夹，或 SmolLM3-3B 这样的 Hugging Face 模型名。
HARNESS_ENGINE is "{chosen}". Set it to {onnx} or {llama}, or unset it.: HARNESS_ENGINE 的值是“{chosen}”。请设为 {onnx} 或 {llama}，或取消设置。
HARNESS_ENGINE={onnx} needs {names}. Install them.: HARNESS_ENGINE={onnx} 需要 {names}。请安装。
'{name} lacks config.json, tokenizer.json or safetensors weights. {advice}': '{name} 缺少 config.json、tokenizer.json 或 safetensors 权重。{advice}'
'{name} is gated. Accept its terms at https://huggingface.co/{name} and set HF_TOKEN.': '{name} 需要授权。请在 https://huggingface.co/{name} 接受其条款，并设置 HF_TOKEN。'
there is no such file or folder, and the hub has no model {name} that you may read. Check the spelling; for a private model, set HF_TOKEN.: 没有这个文件或文件夹，Hugging Face 上也没有你能访问的模型 {name}。请检查拼写；私有模型需要设置 HF_TOKEN。
'the download cannot be written to {folder}: {cause}. Put that right, or set HF_HOME to another folder.': 无法把下载的内容写入 {folder}：{cause}。请解决，或把 HF_HOME 设为别的文件夹。
'{name} is not cached and the hub cannot be reached ({cause}). Connect once, set HF_ENDPOINT to a mirror, or give the path of a .gguf file.': 本地没有 {name} 的缓存，也连不上 Hugging Face（{cause}）。请联网一次，或把 HF_ENDPOINT 设为镜像站，或给出 .gguf 文件的路径。
the embedder's reply is too large.: 向量模型的回复太大。
'these are no embeddings: {said}. Check embedder.base_url and embedder.model.': 返回的不是向量：{said}。请检查 embedder.base_url 和 embedder.model。
the vector has no direction: 向量没有方向
Check all_proxy and https_proxy, or add the host to no_proxy.: 请检查 all_proxy 和 https_proxy，或把该主机加入 no_proxy。
Shorten it, or use a model with a longer context.: 请缩短，或换用上下文更长的模型。
'this row is too long for the model: {said}. {advice}': 这一行对模型来说太长：{said}。{advice}
'the server refused the request: {said}.': 服务器拒绝了请求：{said}。
the server answered {said}.: 服务器返回 {said}。
'{name}: {problem} The server said {said}.': '{name}：{problem}服务器返回 {said}。'
the account's balance or spending limit is used up. Top it up, or raise the limit.: 账户余额或消费限额已用完。请充值或调高限额。
'{host} has no such model, or this key may not use it. Check {role}.model.': '{host} 没有这个模型，或这个密钥无权使用它。请检查 {role}.model。'
'{host} does not serve this region. Use another {role}.base_url or model.': '{host} 不向本地区提供服务。请换一个 {role}.base_url 或模型。'
'{host} knows no such model or address. Check {role}.model and {role}.base_url.{advice}': '{host} 上没有这个模型或地址。请检查 {role}.model 和 {role}.base_url。{advice}'
'{host} redirects to {target}. Correct {role}.base_url.': '{host} 重定向到了 {target}。请改正 {role}.base_url。'
another address: 另一个地址
the key in {variable}: '{variable} 中的密钥'
whether it wants an API key, whose variable goes in {role}.api_key_env: 它是否需要 API 密钥（存放密钥的环境变量名写在 {role}.api_key_env）
'{host} forbids the call. Check that it serves this region, the balance, and {advice}.': '{host} 禁止了这次调用。请检查它是否向本地区提供服务、账户余额，以及：{advice}。'
'{host} refused the API key. Check {advice}.': '{host} 不接受这个 API 密钥。请检查：{advice}。'
'{host} refused. Check {advice}.': '{host} 拒绝了调用。请检查：{advice}。'
'this model only streams. Add `stream: true` under {role}.': '这个模型只支持流式输出。请在 {role} 下添加 `stream: true`。'
the parameter {key} was refused. Remove or change {role}.params.{key}.: 参数 {key} 被拒绝。请删除或修改 {role}.params.{key}。
the parameter {key} was refused. Set {role}.params.{key} to another value, or to null.: 参数 {key} 被拒绝。请把 {role}.params.{key} 设为别的值或 null。
streaming was refused. Remove {role}.stream.: 流式输出被拒绝。请去掉 {role}.stream。
the server said {said}.: 服务器返回 {said}。
'the server takes no tools: {said}.': 服务器不支持工具调用：{said}。
the event stream was cut short, or is no model's reply.: 事件流中途断开，或者不是模型的回复。
"this is no model's reply: {said}. Check {role}.base_url and {role}.model.{advice}": 这不是模型的回复：{said}。请检查 {role}.base_url 和 {role}.model。{advice}
'{role}.params cannot set {key}. Use {role}.{place}.': '{role}.params 中不能设置 {key}。请用 {role}.{place}。'
'{name} asks for a wait of {minutes:.0f} minutes. Resume the run after that. The cause: {problem}': '{name} 要求等待 {minutes} 分钟。请之后再继续运行。原因：{problem}'
'{name} was not reached in {n} tries running: {problem}': 连续 {n} 次都连不上 {name}：{problem}
'{name} has let no call through for {minutes:.0f} minutes. Resume the run once its limit allows. The cause: {problem}': '{name} 已有 {minutes} 分钟不接受任何调用。请等限流解除后再继续运行。原因：{problem}'
'{problem} (tried {tries} times)': '{problem}（已尝试 {tries} 次）'
' If it speaks only Chat Completions, write compatible/{model_name}.': 如果它只支持 Chat Completions，请写成 compatible/{model_name}。
a {name}/ model needs {role}.base_url, the server's address.: '{name}/ 模型需要 {role}.base_url，即服务器的地址。'
the environment variable {variable} is not set. Set it to the {role}'s API key.: 环境变量 {variable} 未设置。请把它设为 {role} 的 API 密钥。
'{variable} holds a line break or a character that no key has. Copy it again.': '{variable} 中有换行或密钥不该有的字符。请重新复制。'
'the environment variable {variable} is not set. Set it: {named} reads it.': 环境变量 {variable} 未设置，而 {named} 要用到它。请设置。
'{named} is not an address such as https://example.com:8000/v1. Correct it.': '{named} 不是 https://example.com:8000/v1 这样的地址。请改正。'
'{named} holds a login. Remove it, and name a key with {role}.api_key_env.': '{named} 中带有账号密码。请去掉，改用 {role}.api_key_env 指定密钥。'
it holds no certificate: 其中没有证书
'{name} cannot be read: {cause}. Give a file of PEM certificates.': 无法读取 {name}：{cause}。请提供 PEM 证书文件。
a local/ model runs in this process. For a server, use compatible/.: local/ 模型在本进程内运行。连接服务器请用 compatible/。
the model's path cannot be read ({problem}). Check it.: 无法读取模型的路径（{problem}）。请检查。
'"{value}" must be {forms} or a name in models.yaml': 的值“{value}”必须是 {forms}，或 models.yaml 中的名称
must be the name of an environment variable, such as MY_API_KEY, not the key itself: 必须是环境变量的名称（如 MY_API_KEY），而不是密钥本身
cannot set "{name}": 不能设置“{name}”
must give {name} in ASCII, on one line: 中的 {name} 必须是一行 ASCII 字符
the server broke off its reply ({finish}).: 服务器中断了回复（{finish}）。
the model did not finish its reply ({reason}).: 模型没有完成回复（{reason}）。
this row left no room for a whole reply. {advice}: 这一行太长，剩下的空间不够给出完整的回复。{advice}

# plan
its name is not one word: 它的名称不是一个词
the name "{name}" is already taken: 名称“{name}”已被占用
'this checklist is only prose: {problem}': 这份清单只作为普通文字：{problem}
it has two lines of Items, Pass, Ask or Reply: Items、Pass、Ask 或 Reply 写了两行
'it has no items. List them as bullets, or add a line such as Items: `sentences(text)`': '它没有条目。请用列表列出，或加一行，如 Items: `sentences(text)`'
'it asks no question. Put one above the items, or add a line such as Pass: 80%': '它没有提出问题。请在条目上方写一个问题，或加一行，如 Pass: 80%'
its Items or Given read the verdict, which comes only after them: 它的 Items 或 Given 读取了评测结论，而结论在它们之后才有
Ask must be `each` or `together`: Ask 必须是 `each` 或 `together`
'Given and Reply are for items that are asked alone. Write Ask: each': 'Given 和 Reply 只用于逐条提问的条目。请写 Ask: each'
Reply must be one word that means yes, such as `supported`: Reply 必须是一个表示肯定的词，如 `supported`
'the name "{tag}" is taken. Give another, as in Given: source = `input.context`': '名称“{tag}”已被占用。请换一个，如 Given: source = `input.context`'
Pass must be a share of the items, such as 80%: Pass 必须是条目的占比，如 80%
'{path} cannot be read: {cause}. Check the path.': 无法读取 {path}：{cause}。请检查路径。
'this is not Python: {problem}.': 这不是合法的 Python 代码：{problem}。
this table is read as prose. For display names, head it Field | Name.: 这张表只作为普通文字。要设置显示名称，表头请写“字段 | 名称”。
this file is not UTF-8. Save it again with the encoding UTF-8.: 这个文件不是 UTF-8 编码。请另存为 UTF-8。
this machine's locale cannot spell {path}. Set PYTHONUTF8=1.: 本机的区域设置无法表示 {path}。请设置 PYTHONUTF8=1。
the front matter never ends. Put a line of --- below its last key.: 文件头没有结束。请在最后一个配置项下面加一行 ---。
'the front matter is not YAML: {cause}. Indent with spaces, put a space after each colon, and put single quotes around a value that holds a colon or starts with {{.': 文件头不是合法的 YAML：{cause}。请用空格缩进，在每个冒号后加空格；含有冒号或以 {{ 开头的值要加单引号。
it holds a control character: 其中有控制字符
'the front matter must be lines of `key: value`.': '文件头必须是若干行 `key: value`。'
"a value that starts with {{ needs quotes around it: '{{ title }}'.": 以 {{ 开头的值要加引号：'{{ title }}'。
'{key} is already set at {place}. Keep one.': '{key} 已在 {place} 设置过。请只保留一处。'
there is no key "{name}".{advice}: 没有“{name}”这个配置项。{advice}
'{name} is missing. Add it.': 缺少 {name}。请添加。
'{name} must hold keys of its own, indented on the lines below it.': '{name} 下面应有自己的配置项，另起一行并缩进。'
'{name} {problem}.': '{name} {problem}。'
'use.{name} must hold settings, as in {source: input.context}.': 'use.{name} 下面应是设置项，如 {source: input.context}。'
'{name} has no setting "{key}".{advice}': '{name} 没有“{key}”这项设置。{advice}'
this file has no rule, rubric or checklist called "{name}". Give one that name.: 这个文件中没有名为“{name}”的规则、评分标准或清单。请把其中一个改成这个名称。
use.{name}.language must be en or zh.: use.{name}.language 必须是 en 或 zh。
the library has no part "{name}".{advice}: 内置库中没有“{name}”。{advice}
'{name} needs a setting: {problem}. Give it here.': '{name} 缺少一项设置：{problem}。请在这里给出。'
'`when` cannot read the verdict, which comes only after it.': '`when` 不能读取评测结论，结论在它之后才有。'
use.{name}.weight must be a number of 0 or more.: use.{name}.weight 必须是不小于 0 的数。
'the plan names no dataset. Add `dataset: PATH`.': '方案没有指定评测集。请添加 `dataset: PATH`。'
has {kinds}: 同时设置了 {kinds}
is not named: 没有指定
the agent {has}. Give exactly one of {kinds}.: 被测 Agent {has}。请在 {kinds} 中选且只选一种。
Add `agent`, or write verdict.{name}.: 请添加 `agent`，或写成 verdict.{name}。
the plan has no answers to read. {advice}: 方案中没有可读取的回答。{advice}
Put it under agent.{home}.: 请把它放到 agent.{home} 下面。
Remove it.: 请删除。
agent.{key} is only for a `{other}` agent. {advice}: agent.{key} 只用于 `{other}` 类型的被测 Agent。{advice}
a text answer has no fields. Remove output.required.: 文本回答没有字段。请去掉 output.required。
a `model` agent's calls are seen without `trace`. Remove it.: '`model` 类型的被测 Agent 不需要 `trace` 就能看到工具调用。请删除。'
Give it `tools`.: 请给它设置 `tools`。
Have it report them, and set agent.trace.: 请让它上报工具调用，并设置 agent.trace。
this Check reads tool calls, and the agent will show none. {advice}: 这个 Check 要读取工具调用，但被测 Agent 不会给出任何调用。{advice}
'the evaluator will lead no dialogue. That needs `mode: agent`, and a judged rule or a rubric.': '评测 Agent 不会主导对话。那需要 `mode: agent`，以及由模型评判的规则或评分标准。'
the prompt has a judged rule, a rubric or an Output schema. Add evaluator.model.: 提示词中有由模型评判的规则、评分标准或输出格式（Output schema）。请添加 evaluator.model。
recorded verdicts judged other answers. Make the agent `recorded`, or remove it.: 现成的评测结论评的是别的回答。请把被测 Agent 也设为 `recorded`，或删除它。
there is no judged rule, rubric or Output schema, so the evaluator is not called.: 没有由模型评判的规则、评分标准或输出格式（Output schema），因此不会调用评测 Agent。
the panel is empty. List its models, or remove it.: 评委团（panel）是空的。请列出模型，或删除它。
a member of the panel has no `model`. Give it one.: 有一位评委没有 `model`。请添加。
a panel's members are models, and share evaluator.prompt.: 评委只能是模型，并且共用 evaluator.prompt。
recorded verdicts have no panel and no samples. Remove those keys.: 现成的评测结论没有 panel 和 samples。请去掉这些配置项。
'Set its params.temperature, or use `scores: expected`.': '请设置它的 params.temperature，或使用 `scores: expected`。'
at temperature 0, {member} gives one verdict each time. {advice}: 温度为 0 时，{member} 每次给出的结论都一样。{advice}
'`sees` lists agent_prompt, and the plan has no agent.prompt.': '`sees` 中列有 agent_prompt，但方案没有 agent.prompt。'
an evaluator that plays the user must see the input and the answer.: 扮演用户的评测 Agent 必须能看到输入和回答。
this reads the agent's prompt, and the plan has no agent.prompt. Add it.: 这里要读取被测提示词，但方案没有 agent.prompt。请添加。
only the Check of a rule can call similarity() or the plan's functions. A When or a checklist cannot.: 只有规则的 Check 可以调用 similarity() 或方案的函数，When 和清单不可以。
Anthropic has no embedding model. Name another provider's.: Anthropic 没有向量模型。请改用其他服务商的。
this row has more cells than the header. Put a | that is text inside backticks.: 这一行的单元格比表头多。作为文字的 | 请放在反引号里。
this table is not read here. Put it under `## {title}`.: 放在这里的表不会被读取。请移到 `## {title}` 下面。
there is no column "{cell}".{advice}: 没有“{cell}”这一列。{advice}
the column "{cell}" does not count in scoring. Those that do are {columns}.: “{cell}”列不参与计分。参与计分的列是 {columns}。
this table has no {absent} column. Its columns are {columns}.: 这张表缺少 {absent} 列。可用的列是 {columns}。
'matrix must be lines of `KEY: [VALUE, VALUE]`, indented below it.': 'matrix 下面必须是若干行缩进的 `KEY: [VALUE, VALUE]`。'
all variants share {key}. Set it outside the matrix.: '{key} 是所有变体共用的。请在 matrix 之外设置。'
'the matrix must list the values of {key}, as in `{key}: [one, two]`.': 'matrix 必须列出 {key} 的各个取值，如 `{key}: [one, two]`。'
this makes {count} variants, and {most_variants} is the most. List fewer.: 这会产生 {count} 个变体，而最多只能有 {most_variants} 个。请少列一些。
there is no metric "{name}" to rank by.{advice}: 没有指标“{name}”可用于排名。{advice}
nothing says whether more of "{name}" is better. Give it a target, such as <= 50.: 无法判断“{name}”是越高越好还是越低越好。请给它设定目标，如 <= 50。
'a matrix cannot use `{key}`, as its variants go through the cases in step in one process. Run each variant with --set, then: harness compare A B C': matrix 不能使用 `{key}`，因为各变体要在一个进程中同步地跑用例。请用 --set 分别运行各变体，然后：harness compare A B C
the matrix varies {key}, which this agent is never given, so a gap is not due to it.: matrix 改变了 {key}，但它不会交给这个被测 Agent，所以差距与它无关。
a metric "{name}" is already at {where}. Rename one.: '{where} 已有指标“{name}”。请给其中一个改名。'
a rate lies between 0 and 100%. Did you mean {text}%?: 比例应在 0 到 100% 之间。是不是想写 {text}%？
'"{subject}" is both the row''s own and a field of the verdict. Write verdict.{subject}, or rename that field.': “{subject}”既是用例自身的数值，又是评测结论的字段。请写成 verdict.{subject}，或给该字段改名。
there is no rule, rubric or verdict field "{subject}".{advice}: 没有名为“{subject}”的规则、评分标准或评测结论字段。{advice}
'"{name}" has no `Pass:` line. Add one, or write mean({name}).': “{name}”没有 `Pass:`（及格线）。请添加，或写成 mean({name})。
'"{name}" is a share of its items, so give a target such as >= 80%.': “{name}”是条目的占比，目标请写成 >= 80% 这样。
'"{subject}" is a rule, not a rubric. Write rate({subject}).': “{subject}”是规则，不是评分标准。请写成 rate({subject})。
'"{name}" is scored from {low} to {high}, so give a target on that scale. For the share of rows that pass, write rate({name}).': “{name}”的分值是 {low} 到 {high}，目标也请按这个范围写。要看通过的比例，请写成 rate({name})。
the rubric "{name}" has no `Pass:` line. Add one, or write judge({name}).: 评分标准“{name}”没有 `Pass:`（及格线）。请添加，或写成 judge({name})。
the verdict has no field "{key}".{advice}: 评测结论中没有字段“{key}”。{advice}
' Add it to the Output schema.': 请把它加入输出格式（Output schema）。
'"{text}" is no measure. Write one like precision(should_filter).': “{text}”不是度量。请写成 precision(should_filter) 这样。
there is no measure "{name}".{advice}: 没有“{name}”这个度量。{advice}
'{measure} takes no "{name}". It is written {usage}.': '{measure} 没有参数“{name}”。写法是 {usage}。'
'"{argument}" is one argument too many. It is written {usage}.': 多了一个参数“{argument}”。写法是 {usage}。
'{measure} needs its {absent}. It is written {usage}.': '{measure} 缺少参数 {absent}。写法是 {usage}。'
'{path} and {truth_path} must pair their elements in the same way.': '{path} 和 {truth_path} 必须用同样的方式配对元素。'
'{text} must be a list of rising numbers, such as [60, 80].': '{text} 必须是递增的数字列表，如 [60, 80]。'
its end: 结尾
'the Output schema is neither a JSON Schema nor an example object: look near {near}': 输出格式（Output schema）既不是 JSON Schema，也不是示例对象：请检查 {near} 附近
'the Output schema is not a valid JSON Schema: {problem}.': 输出格式（Output schema）不是合法的 JSON Schema：{problem}。
the Output schema's {reference} is recursive or not a path. Spell the object out.: 输出格式（Output schema）中的 {reference} 是递归引用，或不是路径。请把对象完整写出。
'agent.prompt cannot be filled in: {problem}': 无法填充 agent.prompt：{problem}
a Check cannot call a list "{name}". Choose another name, of one word.: Check 无法用“{name}”引用词表。请换成一个词的名称。
'{file} has no words, so nothing could be found. Put a word on each line.': '{file} 中没有词，因此什么也匹配不到。请每行写一个词。'
'{cause}. To keep {{, {% or {# as text, put it in {% raw %}…{% endraw %}.': '{cause}。要把 {{、{% 或 {# 当作文字，请放在 {% raw %}…{% endraw %} 中。'
'{problem}. The prompt is a template over the plan, such as {{ agent.name }}, never over a row: the evaluator gets each row in its user message.': '{problem}。提示词模板只能引用方案的内容（如 {{ agent.name }}），不能引用用例：每条用例会放在用户消息中发给评测 Agent。'
the verdict's error codes: 评测结论的错误码
the verdict's reason: 评测结论的理由
the name "{name}" is already taken by {other}. Choose another.: 名称“{name}”已被占用（{other}）。请换一个。
'"{least}" is no number of cases. Write one such as 20, or a share such as 30%.': “{least}”不是用例数量。请写 20 这样的数，或 30% 这样的比例。
'"{cases}" names no cases. Write all, tag: edge, or should_filter = true.': '“{cases}”没有指明哪些用例。请写 all、tag: edge 或 should_filter = true。'
'these rules are only prose. To score them, use a table: | Rule | Requirement | Check |.': 这些规则只作为普通文字。要计分，请用表格：| 规则 | 要求 | 检查 |。
this rule has no name. Give it one.: 这条规则没有名称。请添加。
'"{name}" has a Pass but no Check. Pass is for a Check that gives a number.': “{name}”有 Pass 却没有 Check。Pass 只用于结果是数字的 Check。
'the rubric "{name}" needs two levels or more, each a line like `- 5: …`.': '评分标准“{name}”至少要有两档，每档一行，如 `- 5: …`。'
'this rubric has no name, so it is only prose. To score it: `## {name}: NAME`.': '这个评分标准没有名称，只作为普通文字。要计分，请写成 `## {name}: 名称`。'
level {level} is described twice. Keep one.: '{level} 分这一档写了两次。请只保留一个。'
Pass must be a level from {low} to {high}.: 及格线（Pass）必须是 {low} 到 {high} 之间的一档。
must be a share, such as 5% or 0.05: 必须是比例，如 5% 或 0.05
'gives "{header}" no key. Write `header: key`, with a plain colon and a space': '没有给“{header}”指定字段名。请写成 `表头: 字段名`，用英文冒号加空格'
"must give each key's labels their values, as in {ground_truth.x: {keep: false}}": '必须为每个字段的标注给出对应的值，如 {ground_truth.x: {保留: false}}'
'names two fields at most: format compliance, then field completeness': 最多指定两个字段：先是格式合规，再是字段完整
'models must be lines of `NAME: {model: …}`.': 'models 必须是若干行 `NAME: {model: …}`。'
' Give it a `model` key.': 请给它加上 `model`。
'{file} defines no model "{name}".{advice}': '{file} 中没有定义模型“{name}”。{advice}'
a plan starts with its keys (dataset, agent, evaluator) between two lines of ---.: 方案的开头应是配置项（dataset、agent、evaluator），写在两行 --- 之间。
'this Weight is only prose: "{text}" is not a number of 0 or more, such as 2.': 这个 Weight 只作为普通文字：“{text}”不是 2 这样不小于 0 的数。
'this Weight is only prose: there is one above.': 这个 Weight 只作为普通文字：上面已经有一个了。
it reads the verdict, which comes only after it.: 它读取了评测结论，而结论在它之后才有。
it reads nothing of the row.: 它没有读取用例的任何内容。
there is one above. Join them with `and`.: 上面已经有一个了。请用 `and` 把它们连起来。
To leave rows out, write a Check, such as `ground_truth.answer`.: 要排除部分用例，请写成表达式，如 `ground_truth.answer`。
'this When is only prose: {problem} {advice}': 这个 When 只作为普通文字：{problem}{advice}
the run does not hold {name}. Restore it from a copy.: 这次运行没有保存 {name}。请从备份恢复。

# report
'error: {problem}': 错误：{problem}
'warning: ': 警告：
Outcome: 结论
Rows: 条数
Format: 格式合规
Fields: 字段完整
Passed: 通过率
Latency: 耗时
Cost: 费用
Commit: Git 提交
Prompts: 提示词
fail: 未通过
incomplete: 未完成
pass: 通过
Run: 运行
Latest run: 最近一次运行
Plan: 评测方案
', stopped early': ，已提前淘汰
+ marks a run with uncommitted changes.: + 表示运行时有未提交的改动。
Every row passed.: 所有用例都通过了。
'System prompt: {role}': 系统提示词：{role}

# run
'You may leave with Ctrl-C, and come back with: harness resume {argument}': 可以按 Ctrl-C 离开，之后这样继续：harness resume {argument}
the {role}'s batch of {n:,} would cost about ${forecast:.4g}, which is past the budget of ${budget:g} (${spent:.4g} so far). It was not sent. Raise `budget` in the plan.: '{role} 的这批 {n} 个请求约需 ${forecast}，会超出 ${budget} 的预算（已用 ${spent}），因此没有发送。请调高方案中的 `budget`。'
sending a batch: 发送批处理
'a batch cannot be written: {cause}. Make room on the disk.': 无法写入批处理文件：{cause}。请腾出磁盘空间。
If it has no batch API, run without --batch. Otherwise check {role}.base_url.: 如果它没有批处理 API，请不加 --batch 运行；否则请检查 {role}.base_url。
'{name}: finding out whether a batch of {n:,} reached {host}.': '{name}：正在确认一批 {n} 个请求是否已送达 {host}。'
'{problem} So it is not known whether a batch of {n:,} reached {host}, and it was not sent again. Resume later. {advice}': '{problem}因此无法确定一批 {n} 个请求是否已送达 {host}，也没有重发。请稍后继续运行。{advice}'
listing batches: 列出批处理
reading {id}: '读取 {id} '
'It may be {unended}: the results will show. {advice}': 可能是 {unended}，等结果出来就能确定。{advice}
'{name}: waiting for a batch of {n:,} ({id}).': '{name}：正在等待一批 {n} 个请求（{id}）。'
A batch may take up to 24 hours. {advice}: 批处理最长可能需要 24 小时。{advice}
asking after {id}: '查询 {id} '
collecting {id}: '取回 {id} '
Use the key and the address that it was sent with; results are kept for about 29 days.: 请使用发送时的密钥和地址；结果大约保留 29 天。
'{problem} {advice} {cause}': '{problem}{advice}{cause}'
'{name}: {id} was cancelled. A resume sends the rest of it again.': '{name}：{id} 已被取消。继续运行时会重发其余的请求。'
'{id} expired or failed before this request was answered.': 这个请求还没得到回复，{id} 就过期或失败了。
'{name}: {id} ended; {succeeded:,} of {n:,} answered.': '{name}：{id} 已结束，{n} 个请求中有 {succeeded} 个得到回复。'
'{name}: {host} refused {id}: {said}. Put that right and resume, or run without --batch.': '{name}：{host} 拒绝了 {id}：{said}。请解决后继续运行，或不加 --batch 运行。'
To send its requests again, and perhaps pay twice, resume with --set {abandon}={batch}: 如要重发这些请求（可能重复付费），继续运行时请加上 --set {abandon}={batch}
this run waits for no batch "{abandoned}".{advice}: 这次运行没有在等待批处理“{abandoned}”。{advice}
'{label} was sent with another {role}.model or {role}.params, and this would mix two versions in one run. Put them back. {advice}': 发送 {label} 时用的是另一个 {role}.model 或 {role}.params，这样会在一次运行中混用两个版本。请改回去。{advice}
the budget of ${budget:g} is spent (${spent:.4g} so far): ${budget} 的预算已用完（已用 ${spent}）
'{problem}. Raise `budget` in the plan.': '{problem}。请调高方案中的 `budget`。'
"a cluster needs Dask. Install it: pip install 'prompt-harness[cluster]'": 集群需要 Dask。请安装：pip install 'prompt-harness[cluster]'
a function in memory cannot go to a cluster. Use agent.python.: 内存中的函数无法发到集群。请用 agent.python。
a batch leaves the workers nothing to do. Drop --cluster or --batch.: 使用批处理时，工作节点无事可做。请去掉 --cluster 或 --batch。
"{name} looks like a secret, and none is sent to a cluster. Keep it in the workers' environment, and write ${NAME} here.": '{name} 像是密钥，而密钥不会发到集群。请把它放在工作节点的环境变量中，这里写 ${NAME}。'
no Dask scheduler answers at {address} ({problem}). Start one with `dask scheduler`, and give the address that it prints.: '{address} 上没有 Dask 调度器响应（{problem}）。请用 `dask scheduler` 启动一个，并使用它输出的地址。'
one worker after another was lost during this call. See their logs.: 这次调用期间，工作节点接连失联。请查看它们的日志。
the scheduler: 调度器
'{name} runs Python {python}. Start it with Python {own}, as here.': '{name} 用的是 Python {python}。请和本机一样，用 Python {own} 启动它。'
'the cluster has no workers. Start some: dask worker {address}': 集群没有工作节点。请启动：dask worker {address}
the scheduler at {address} was lost. Start it again.: '{address} 上的调度器失联了。请重新启动。'
Install prompt-harness[cluster] {own} there.: 请在那里安装 prompt-harness[cluster] {own}。
it cannot run the agent ({result}). {advice}: 它无法运行被测 Agent（{result}）。{advice}
it has prompt-harness {own}. Install {version} there.: 它装的是 prompt-harness {own}。请在那里安装 {version}。
it has no folder {folder}. Put the agent's files there, at the same path.: 它没有文件夹 {folder}。请把被测 Agent 的文件放到那里的同一路径下。
this needs a model. Add {role}.model to the plan, such as `judge`.: 这需要一个模型。请在方案中添加 {role}.model，如 `judge`。
'a budget needs a price, and none is known for {model}. Add {role}.price: {input: 1, output: 5}, with its own USD a million tokens.': '设置预算需要知道价格，而 {model} 的价格未知。请添加 {role}.price: {input: 1, output: 5}，填上每百万 token 的美元价格。'
'there is nothing to batch: only calls to {able} models can go in one. Use such a model, or run without `batch`.': 没有可批处理的调用：只有 {able} 模型支持。请换用这类模型，或不用 `batch`。
"a batch needs an evaluator in direct mode, as each tool turn would be a batch of its own. Put `mode: direct` in the front matter of the evaluator's prompt, or run without `batch`.": '批处理要求评测 Agent 使用 direct 模式，否则每轮工具调用都要单独成批。请在评测提示词的文件头中写上 `mode: direct`，或不用 `batch`。'
the agent's calls can go in a batch or to a cluster, not both. Remove one.: 被测 Agent 的调用不能既走批处理又走集群。请去掉一个。
a batch has no latency, so this is null, and meets no target.: 批处理没有耗时数据，因此这一项为空，无法达标。
${NAME} here, or ${NAME:int} to send a number: ${NAME}（要发送数字则写 ${NAME:int}）
'{name} looks like a secret. Keep it in the environment, and write {written}.': '{name} 像是密钥。请把它放在环境变量中，这里写 {written}。'
"the system prompt is sent as it is, so {{{name}}} in it is not filled in. Move that part to agent.user, or put `template: true` in the prompt's front matter.": '系统提示词按原样发送，其中的 {{{name}}} 不会被填充。请把这部分移到 agent.user，或在提示词的文件头中写上 `template: true`。'
'agent.{key} cannot be filled in: {problem}': 无法填充 agent.{key}：{problem}
on a cluster, the agent's model is called through `open_agent`: 在集群上，被测 Agent 的模型要通过 `open_agent` 调用
'`turns` holds the user''s messages alone. Remove those of "{role}".': '`turns` 只能包含用户的消息。请删除“{role}”的消息。'
one of the `turns` is empty. Remove it.: '`turns` 中有一条是空的。请删除。'
nothing is said after "{history}". End it with a message of the user.: “{history}”之后没有新的发言。请以一条用户消息结尾。
in a dialogue the runtime gives the agent "{key}". Rename this input.: 在对话中，“{key}”由 harness 传给被测 Agent。请给这个输入改名。
'the request could not be made: {problem}': 无法构造请求：{problem}
'{name} is the text "{value}" at {where}, and any text counts as true here. To read it as false, write {name} == true.': '{name} 在 {where} 是文本“{value}”，而这里任何文本都算作真。要把它当作假，请写成 {name} == true。'
'"{text}" at {where}': '{where} 的“{text}”'
'some labels of {key} differ from others only in letter case, width or a final stop, and count as other classes: {listed}. To join them, add under dataset: values: {{field}: {merged}}': '{key} 的部分标注与其他标注只差大小写、全半角或句末标点，却会算作不同的类别：{listed}。要合并它们，请在 dataset 下添加：values: {{field}: {merged}}'
the column "{header}" looks like a note, and the agent will see it. Make it metadata in dataset.columns or, if that is meant, list it in dataset.input.: “{header}”列像是备注，而被测 Agent 会看到它。请在 dataset.columns 中把它设为 metadata；如果本意如此，请列入 dataset.input。
the input "{key}" looks like an answer, and the agent will see it. List it in dataset.ground_truth or, if that is meant, in dataset.input.: 输入“{key}”像是答案，而被测 Agent 会看到它。请把它列入 dataset.ground_truth；如果本意如此，请列入 dataset.input。
the column "{header}" looks like a label, and the agent will see it. Make it ground truth in dataset.columns or, if that is meant, list it in dataset.input.: “{header}”列像是标注，而被测 Agent 会看到它。请在 dataset.columns 中把它设为 ground_truth；如果本意如此，请列入 dataset.input。
none of the cases that failed in that run is left to run.: 那次运行中未通过的用例，现在都不在要运行的用例之列。
'the run cannot be stored here: {problem}.': 无法在这里保存运行记录：{problem}。
the dataset has changed.: 评测集已有改动。
this plan calls no agent, so there is nothing to reuse. Leave it out.: 这个方案不调用被测 Agent，没有可沿用的回答。请去掉这个选项。
this run answered no case with the same id and input. Name another.: 这次运行没有回答过编号和输入都相同的用例。请另指定一次运行。
'{lacking} rows have no answer to the same input here, and stay unmeasured. `harness resume` asks the agent for them.': 有 {lacking} 条用例在这里找不到相同输入的回答，暂未评测。`harness resume` 会为它们调用被测 Agent。
no measure compares the labels of "{name}".{advice}: 没有度量比较“{name}”的标注。{advice}
'{measure} needs a number, and "{text}" is none.': '{measure} 需要数字，而“{text}”不是。'
'{measure} needs true or false, and "{text}" is neither. Map it in dataset.values.': '{measure} 需要 true 或 false，而“{text}”两者都不是。请在 dataset.values 中写明对应关系。'
'{measure} needs a list at {list_name}.': '{measure} 要求 {list_name} 是列表。'
give each element of {list_name} its own "{paired_by}".: 请给 {list_name} 的每个元素不同的“{paired_by}”。
the ground truth has classes such as "{other_class}", not true and false. Add positive="{other_class}" for one class, or average="macro". If they stand for true and false, say so in dataset.values. If these are sets of labels, list the field in dataset.sets.: 标准答案是“{other_class}”这样的类别，而不是 true 和 false。只看一个类别请加 positive="{other_class}"，否则请加 average="macro"。如果它们表示是与否，请在 dataset.values 中写明；如果是一组标签，请把该字段列入 dataset.sets。
no case has the class "{positive}". Check its spelling.: 没有用例属于类别“{positive}”。请检查拼写。
'{name} is not listed here, so its lists are compared in their order.': '{name} 没有列在这里，因此它的列表按顺序比较。'
'"{text}" is read as one class, unless most answers are lists: only {separated} of {total} cells of {name} have a separator. For sets of labels write dataset.sets: [{name}], and for classes dataset.sets: [].': '除非多数回答是列表，否则“{text}”按单个类别读取：{name} 的 {total} 个单元格中只有 {separated} 个带分隔符。如果是一组标签，请写 dataset.sets: [{name}]；如果是类别，请写 dataset.sets: []。'
most cells of {name} are numbers, but "{text}" is text, which no number equals. Write the number alone.: '{name} 的多数单元格是数字，但“{text}”是文本，不会等于任何数字。请只写数字。'
' "{key}" is input, which the agent sees. List it in dataset.ground_truth.': “{key}”是输入，被测 Agent 会看到它。请把它列入 dataset.ground_truth。
every case is tagged `retired`, so there is none to run.: 所有用例都带有 `retired` 标签，没有可运行的。
this workbook's pictures are not read. List their column in dataset.images.: 这个工作簿中的图片不会被读取。请把图片所在的列列入 dataset.images。
'{model} cannot see images. Choose another, such as local/SmolVLM-256M-Instruct.': '{model} 不能看图片。请换一个模型，如 local/SmolVLM-256M-Instruct。'
it was interrupted.: 运行被中断。
this row's Checks make more than {most_calls} such calls.: 这一行的 Check 发起的此类调用超过了 {most_calls} 次。
'the functions are not called, as their file has changed or this run was not made here. To call them, name the plan: `harness resume {plan}` for its latest run, or `harness report {folder} --plan {plan}`.': 没有调用这些函数，因为文件已有改动，或这次运行不是在这里产生的。要调用它们，请指定方案：对它最近一次运行用 `harness resume {plan}`，或用 `harness report {folder} --plan {plan}`。
it returned NaN or infinity, or too much to keep.: 它返回了 NaN 或无穷大，或内容太多无法保存。
it was stopped after {timeout:g} s. If it needs longer, raise functions.timeout.: 它运行 {timeout} 秒后被终止。如果需要更久，请调高 functions.timeout。
'stopped early: {cause}': 提前终止：{cause}
no case failed in this run, so --failed leaves none to run.: 这次运行没有未通过的用例，--failed 没有可运行的。
'{gone} of the cases that failed here are not among the cases to run.': 这里未通过的用例中，有 {gone} 个不在要运行的用例之列。
'{left} cases were not measured here, so --failed leaves them out. `harness resume` tries them.': 这里有 {left} 个用例未能评测，--failed 不包括它们。可用 `harness resume` 重试。
this would mix two versions in one run. Start a new run.: 这样会在一次运行中混用两个版本。请重新开始一次运行。
'a run stores no secret. Give it again: --set {key}=VALUE': 运行记录不保存密钥。请重新给出：--set {key}=VALUE
this run is older than When, so each part is applied to every row. To apply When to its answers, run the plan with --answers-from.: 这次运行早于 When 功能，因此每一项都用于所有用例。要对它的回答应用 When，请加上 --answers-from 运行方案。
this run is older than Weight, so each part counts alike. To weigh its answers, run the plan with --answers-from.: 这次运行早于 Weight 功能，因此各项权重相同。要按权重给它的回答计分，请加上 --answers-from 运行方案。
'the judged part of the prompt changed, so the stored verdicts do not answer it. To judge the stored answers again, calling only the evaluator: {command}': 提示词中由模型评判的部分改了，已保存的评测结论不再适用。要重新评判已保存的回答（只调用评测 Agent）：{command}
'`recorded` is not as the run had it. Start a new run: {command}': '`recorded` 与运行时不同。请重新开始一次运行：{command}'
'the dataset has changed, and this is a report of the old cases. For the new ones: {command}': 评测集已有改动，这份报告仍是旧用例的。要运行新用例：{command}
this run's evaluator prompt has no rubric, and no rule without a Check: 这次运行的评测提示词既没有评分标准，也没有不带 Check 的规则
'{problem}, so there is no judgement to measure.': '{problem}，因此没有可检验的评判。'
'{problem} What was judged is kept: the same command goes on from there.': '{problem}已完成的评判都已保存，再运行同一条命令即可继续。'

# scoring
the column "{column}" is blank.: “{column}”列为空。

# store
Restore it from a copy.: 请从备份恢复。
'the calls cannot be kept here: {problem}.': 无法在这里保存调用记录：{problem}。
there is no {file} here. Name a run's folder, or a plan.: 这里没有 {file}。请指定运行的文件夹或方案。
it has format {version}, newer than this version's {format}. Upgrade prompt-harness.: 它的格式版本是 {version}，比当前支持的 {format} 新。请升级 prompt-harness。
this is not a run's database. {advice}: 这不是运行记录的数据库。{advice}
'{path} is locked by another program, such as a database viewer. Close that.': '{path} 被其他程序（如数据库查看器）锁定。请关闭该程序。'
'{name} cannot be written: {problem}. Make room on the disk.': 无法写入 {name}：{problem}。请腾出磁盘空间。
"{path} cannot be written: {problem}. Check its folder's permissions.": 无法写入 {path}：{problem}。请检查所在文件夹的权限。
'it cannot be opened: {problem}. {advice}': 无法打开：{problem}。{advice}
another process is writing this run. Wait until it ends.: 另一个进程正在写入这次运行。请等它结束。
'this folder cannot be written: {cause}.': 无法写入这个文件夹：{cause}。
this file is damaged. Restore it, or name a variant's folder.: 这个文件已损坏。请恢复它，或指定某个变体的文件夹。
its process ended before it did.: 进程在运行完成前退出了。
it is still running.: 仍在运行中。
'this folder cannot be made: {cause}.': 无法创建这个文件夹：{cause}。
'Choose another folder, or finish it with: harness resume {folder}': 请换一个文件夹，或这样继续它：harness resume {folder}
this folder already holds a run. {advice}: 这个文件夹中已有一次运行。{advice}
a run would overwrite {name} here. Choose another folder.: 运行会覆盖这里的 {name}。请换一个文件夹。
there is no such run or plan. `harness history` lists the runs.: 没有这次运行或这个方案。`harness history` 可以列出运行记录。
this plan has no run under {reports}/ yet. Run it, or name a run's folder.: 这个方案在 {reports}/ 下还没有运行记录。请先运行它，或指定运行的文件夹。
its record of the {name} is damaged: 其中 {name} 的记录已损坏

# --help
Evaluate an agent from a Markdown plan, an Excel sheet and an evaluator prompt.: 用一份 Markdown 方案、一张 Excel 表和一份评测提示词来评测 Agent。
'Exit codes: 0 all targets met, 1 a target missed or a regression, 2 bad input, 3 incomplete.': 退出码：0 全部达标，1 有目标未达成或出现退步，2 输入有误，3 未完成。
Print the version.: 显示版本。
Make a workspace with examples and blank templates.: 创建工作区，内含示例和空白模板。
Print one JSON document.: 输出一个 JSON 文档。
Find every fault in a plan, and estimate its cost. Calls nothing.: 找出方案中的所有错误，并估算费用。不发起调用。
A plan's Markdown file.: 方案的 Markdown 文件。
Change a plan's key, as in agent.prompt=v2.md. Repeatable.: 修改方案的配置项，如 agent.prompt=v2.md。可重复。
Run a plan and write its reports.: 运行方案并生成报告。
The run's folder.: 这次运行的文件夹。
Run only the first N cases.: 只运行前 N 个用例。
Run only the cases with this tag. Repeatable.: 只运行带有这个标签的用例。可重复。
Run only the cases that failed there.: 只运行在那次运行中未通过的用例。
Rows in flight.: 同时运行的条数。
Run each case N times.: 每个用例运行 N 次。
Run two cases that differ, and print the whole exchange.: 运行两个不同的用例，并显示完整的交互。
Judge that run's answers. The agent is not called.: 评判那次运行的回答，不调用被测 Agent。
Then compare with that run.: 完成后与那次运行对比。
Drop a variant once it is behind another, or its baseline.: 变体一旦确定落后于其他变体或基线，就不再运行它。
"Use the providers' batch APIs: half price, slower.": 使用服务商的批处理 API：半价，但更慢。
Call the agent on Dask workers.: 在 Dask 工作节点上调用被测 Agent。
Finish an interrupted run, and try its unmeasured rows again.: 继续被中断的运行，并重试未能评测的用例。
A run's folder, or a plan for its latest run.: 运行的文件夹；给出方案则指它最近一次运行。
Write a run's reports again. Calls nothing, unless asked to explain.: 重新生成报告。除非要求分析原因，否则不发起调用。
Score under its metrics, targets and Checks.: 按这个方案的指标、目标和 Check 计分。
Have the assistant model suggest causes and edits.: 让助手模型分析原因并建议修改。
Say whether run B is better than run A, or rank several.: 判断运行 B 是否比运行 A 更好，或给多次运行排名。
The earlier run.: 较早的运行。
The new run, or a plan for its latest run.: 新的运行；给出方案则指它最近一次运行。
For a leaderboard.: 用于排行榜。
'Where to write it. Default: the last run.': 写到哪里。默认：最后一次运行。
The leaderboard's metric.: 排行榜依据的指标。
Have the evaluator pick the better answers.: 让评测 Agent 选出更好的回答。
List a run's failed rows, or print one row's whole exchange.: 列出未通过的用例，或显示一条用例的完整交互。
Read, compare and label the workspace's runs in a browser.: 在浏览器中查看、对比和标注工作区里的运行。
'0 takes a free one. Default: 7878.': 0 表示自动选择空闲端口。默认：7878。
Where to listen. 0.0.0.0 opens it to colleagues.: 监听的地址。0.0.0.0 表示向同事开放。
Do not open the browser.: 不打开浏览器。
List a plan's runs over time, or every plan's latest run.: 列出方案的历次运行，或每个方案最近一次运行。
Print the evaluator prompt as one text, for another platform.: 把评测提示词输出为一段文本，供其他平台使用。
Have a model draft a plan, an evaluator prompt and cases.: 让模型起草方案、评测提示词和用例。
The agent's system prompt.: 被测 Agent 的系统提示词。
'Who drafts. Default: judge, else the embedded model.': 由谁起草。默认：judge，没有则用内置模型。
"For the files. Default: the prompt's.": 生成的文件叫什么。默认：与提示词同名。
The business background, as text.: 业务背景，文本文件。
Your own sheet. It gets a mapping, and no cases are written.: 你自己的表格。只为它生成列的对应关系，不编写用例。
Print every key, measure, Check function and error code.: 列出所有配置项、度量、Check 函数和错误码。
Rewrite the agent's prompt, and keep only a proven gain.: 改写被测提示词，确有提升才保留。
For the new prompt. It is never overwritten.: 新提示词的文件。不会覆盖已有文件。
Of all models together, retries included.: 所有模型的调用总数，含重试。
Measure the evaluator against people's labels. Only --tune calls a model.: 用人工标注检验评测 Agent。只有 --tune 会调用模型。
Write N random rows for a person to label.: 随机抽取 N 条，供人工标注。
'Their workbook (default: labels.xlsx in the run), or the tuned prompt.': 抽样的工作簿（默认：运行文件夹中的 labels.xlsx），或调优后的提示词。
Read a sheet with id and human.NAME columns.: 读入带有 id 列和 human.NAME 列的表格。
Whose labels they are, or whom the sample is for.: 标注人的名字：这些标注是谁做的，或样本为谁抽取。
The labels' sheet.: 标注所在的工作表。
'Of a CSV. Default: utf-8.': CSV 的编码。默认：utf-8。
Rewrite the evaluator's prompt, and keep only a proven gain.: 改写评测提示词，确有提升才保留。
'For --tune: of all models together, retries included.': 用于 --tune：所有模型的调用总数，含重试。
Test whether the evaluator notices damaged answers. Needs no labels.: 检验评测 Agent 能否发现故意改坏的回答。不需要标注。
Damage N answers, at up to 7 calls each.: 改坏 N 条回答，每条最多调用 7 次。
Label a dataset, check it, and add cases.: 标注、检查评测集，以及添加用例。
Print a first dataset.columns for a sheet. Calls nothing.: 为表格生成一份 dataset.columns 初稿。不发起调用。
A sheet with headers of its own.: 使用自己表头的表格。
The sheet of IN that holds the cases.: IN 中存放用例的工作表。
Of IN, if it is text and not UTF-8.: IN 的编码，用于不是 UTF-8 的文本文件。
'Write a flat sheet to label: .xlsx, .csv or .tsv.': 写出便于标注的平铺表格：.xlsx、.csv 或 .tsv。
A dataset in any format, flat or packed, or its plan.: 任意格式的评测集（平铺或打包均可），或它的方案。
A new file. It is never overwritten.: 新文件。不会覆盖已有文件。
Write each case as JSON in system.question, or a .jsonl file.: 把每个用例写成 system.question 中的 JSON，或 .jsonl 文件。
Have the assistant model propose missing labels.: 让助手模型为缺失的标注提出建议。
"A new file. Default: the dataset's next version.": 新文件。默认：评测集的下一版。
Hold a dataset to its plan's requirements. Calls nothing.: 按方案的要求检查评测集。不发起调用。
Take a log or a run's failed rows into the next version.: 把日志或某次运行未通过的用例并入下一版。
A plan, or a dataset's file.: 方案，或评测集文件。
A log (JSONL or a sheet), or a run for its failed rows.: 日志（JSONL 或表格）；给出运行则取其未通过的用例。
The log's sheet.: 日志所在的工作表。
The log's, if it is not UTF-8.: 日志的编码，不是 UTF-8 时使用。
Where a duplicate has another label, take that one.: 重复的用例标注不同时，采用新的标注。
Have a model write normal, boundary and adversarial cases.: 让模型编写常规、边界和对抗用例。
The cases to write.: 要编写的用例数。
'Whose failures to probe. Default: the latest.': 针对哪次运行的失败。默认：最近一次。
Make a case with its answer of each OpenTelemetry trace.: 把每条 OpenTelemetry trace 转成带回答的用例。
'OTLP JSON: one document, or one on each line.': OTLP JSON：一个文档，或每行一个。
A new .xlsx, .csv, .tsv or .jsonl file.: 新的 .xlsx、.csv、.tsv 或 .jsonl 文件。
Take only so many, at random.: 只随机取这么多条。

it was cut off at the token limit, so be briefer: 它在 token 上限处被截断，请写得简短些
it is far too long: 它太长了
it is a refusal: 它拒绝作答
the provider's content filter stopped it: 它被服务商的内容过滤拦截了
it is empty: 它是空的
its JSON is broken or unfinished: 其中的 JSON 有错或不完整
it holds no JSON object with the verdict's fields: 其中没有包含结论字段的 JSON 对象
it gives {names} more than one value: 它给 {names} 的值不止一个
it lacks {names}: 它缺少 {names}
it has none of {names}: 它不含 {names} 中的任何一个
---
# What the system and the libraries say, and what is left of a message after it is cut.
No such file or directory: 没有这个文件或文件夹
Permission denied: 没有权限
Is a directory: 这是文件夹
Not a directory: 这不是文件夹
File exists: 文件已存在
File name too long: 文件名太长
No space left on device: 磁盘空间不足
Read-only file system: 文件系统是只读的
Too many open files: 打开的文件太多
Connection refused: 连接被拒绝
database or disk is full: 磁盘已满
file is not a database: 文件不是数据库
database disk image is malformed: 数据库已损坏
invalid syntax: 语法错误
"'{sign}' was never closed": "{sign} 没有闭合"
"`{text}` is not an expression ({cause}).": "`{text}` 不是表达式（{cause}）。"
mapping values are not allowed here: 这里不应有冒号
could not find expected ':': 缺少冒号
found unexpected end of stream: 引号没有闭合
found unhashable key: 这里不能用作键
found character {sign} that cannot start any token: 不能以字符 {sign} 开头
expected {sign}, but found {other}: 应为 {sign}，实际是 {other}
expected {sign}, but got {other}: 应为 {sign}，实际是 {other}
must be {choices} or {last}: 必须是 {choices} 或 {last}
must be greater than {n}: 必须大于 {n}
must be greater than or equal to {n}: 必须不小于 {n}
must be less than {n}: 必须小于 {n}
must be less than or equal to {n}: 必须不大于 {n}
must be a finite number: 必须是有限的数
must be a valid boolean: 必须是 true 或 false
must be a valid boolean, unable to interpret input: 必须是 true 或 false
must be a valid integer: 必须是整数
must be a valid integer, got a number with a fractional part: 必须是整数
must be a valid integer, unable to parse string as an integer: 必须是整数
must be a valid number: 必须是数字
must be a valid number, unable to parse string as a number: 必须是数字
must be a valid string: 必须是文本
must be a valid list: 必须是列表
must be a valid tuple: 必须是列表
String should have at least 1 character: 不能为空
