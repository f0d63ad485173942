"""The embedded engines beside PyTorch: speed, and how far their probabilities are from PyTorch's.

python -m benchmarks.embedded [--model SmolLM3-3B] [--torch-python PATH]

The project does not depend on PyTorch and transformers: --torch-python names a Python that has them.
"""

import argparse
import itertools
import json
import math
import os
import subprocess
import sys
import time

PASSAGE = (
    "The Mill is a riverside pub that serves Italian food at moderate prices. It opened in 1998, seats forty "
    "guests and is closed on Mondays. Children are welcome until nine. Reviewers praise the pasta, but find "
    "the service slow at weekends. "
)
CLAIMS = [
    "The Mill is by a river.",
    "The Mill is expensive.",
    "The Mill suits families.",
    "Reviewers like the Mill.",
    "The Mill is small.",
    "这家店周一营业。",
]
QUESTIONS = [f"{PASSAGE}\nDoes the text support this? Answer Yes or No.\n{claim}" for claim in CLAIMS]
WRITTEN = 16


def timed(work):
    """Its result, and seconds by the clock and of CPU."""
    wall, cpu = time.perf_counter(), time.process_time()
    result = work()
    return result, (time.perf_counter() - wall, time.process_time() - cpu)


def rates(tokens, seconds):
    return [tokens / each for each in seconds]


def embedded(model, engine, prompt):
    import httpx2

    from harness.models.embedded.server import serve

    os.environ["HARNESS_ENGINE"] = engine
    with serve(model) as server, httpx2.Client(timeout=None) as client:

        def ask(text, **options):
            body = {"messages": [{"role": "user", "content": text}], "temperature": 0, "max_tokens": 1}
            key = {"Authorization": f"Bearer {server.api_key}"}
            reply = client.post(f"{server.base_url}/chat/completions", json=body | options, headers=key)
            return reply.raise_for_status().json()

        def yes(question):
            first = ask(question, logprobs=True, top_logprobs=20)["choices"][0]["logprobs"]["content"][0]
            odds = {each["token"]: math.exp(each["logprob"]) for each in first["top_logprobs"]}
            return odds.get("Yes", 0) / (odds.get("Yes", 0) + odds.get("No", 0))

        answers = [yes(question) for question in QUESTIONS]
        read, reading = timed(lambda: ask(prompt)["usage"])
        written, writing = timed(lambda: ask(prompt, max_tokens=WRITTEN)["usage"])
    fresh = read["prompt_tokens"] - read["prompt_tokens_details"]["cached_tokens"]
    return {
        "read": rates(fresh, reading),
        "write": rates(written["completion_tokens"], writing),
        "yes": answers,
    }


def pytorch(job):
    """Runs in the other Python."""
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    torch.set_num_threads(job["threads"])
    torch.set_grad_enabled(False)
    tokenizer = AutoTokenizer.from_pretrained(job["folder"])
    model = AutoModelForCausalLM.from_pretrained(job["folder"], dtype=getattr(torch, job["dtype"]))
    *questions, prompt = [tokenizer(text, return_tensors="pt").input_ids for text in job["prompts"]]

    def step(tokens, past=None):
        return model(tokens, past_key_values=past, use_cache=True, logits_to_keep=1)

    def write(output):
        for _ in range(WRITTEN):
            output = step(output.logits.argmax(-1), output.past_key_values)

    yes_no, answers = tokenizer.convert_tokens_to_ids(["Yes", "No"]), []
    shared = next(n for n in itertools.count() if len({int(each[0, n]) for each in questions}) > 1)
    past = step(questions[0][:, :shared]).past_key_values
    for question in questions:
        answers.append(step(question[:, shared:], past).logits[0, -1, yes_no].float().softmax(0)[0].item())
        past.crop(shared - question.numel())
    output, reading = timed(lambda: step(prompt))
    _, writing = timed(lambda: write(output))
    return {"read": rates(prompt.numel(), reading), "write": rates(WRITTEN, writing), "yes": answers}


def pytorch_beside(python, model, dtype, prompt):
    import jinja2

    from harness.models.embedded import chat_template, template_for, usable_cores
    from harness.models.embedded.checkpoint import read_architecture
    from harness.models.embedded.source import download

    folder = download(f"HuggingFaceTB/{model}")
    template = jinja2.Template(chat_template(template_for(read_architecture(folder).model_type)))
    prompts = [
        template.render(messages=[{"role": "user", "content": text}], add_generation_prompt=True)
        for text in [*QUESTIONS, prompt]
    ]
    job = {"folder": str(folder), "dtype": dtype, "threads": usable_cores(), "prompts": prompts}
    command = [python, "-P", __file__, "--job", json.dumps(job)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="SmolLM3-3B")
    parser.add_argument("--torch-python", default=sys.executable)
    parser.add_argument("--dtypes", nargs="*", default=["float32", "bfloat16"], help="PyTorch's")
    parser.add_argument("--engines", nargs="*", default=["onnxruntime", "llama.cpp"])
    parser.add_argument(
        "--passages", type=int, default=10, help="the timed prompt's, of about 50 tokens each"
    )
    parser.add_argument("--job", type=json.loads, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.job:
        print(json.dumps(pytorch(options.job)))
        return

    prompt = f"Retell this at length.\n{PASSAGE * options.passages}"
    print(f"{options.model}: tokens a second (and a CPU second), and the probability of Yes on each claim")

    def show(name, result):
        read, write = ("{:6.1f} ({:5.1f})".format(*result[key]) for key in ("read", "write"))
        yes = " ".join(f"{each:.3f}" for each in result["yes"])
        print(f"{name:17} reads {read}  writes {write}  {yes}", flush=True)

    for engine in options.engines:
        show(engine, embedded(options.model, engine, prompt))
    for dtype in options.dtypes:
        show(f"PyTorch {dtype}", pytorch_beside(options.torch_python, options.model, dtype, prompt))


if __name__ == "__main__":
    main()
