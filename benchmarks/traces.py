"""The peak memory of `harness dataset import`, on Linux.

python -m benchmarks.traces [SPANS]

The file is the worst that OTLP allows: one document on one line, with each trace's three spans a third of
the file apart. They are copies of what OpenInference's instrumentation wrote, in tests/features/traces.
"""

import json
import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

RECORDED = Path(__file__).parents[1] / "tests/features/traces/openinference.jsonl"


def main(count: int) -> None:
    scopes = json.loads(RECORDED.read_bytes().splitlines()[0])["resourceSpans"][0]["scopeSpans"]
    spans = [span for scope in scopes for span in scope["spans"]]
    with TemporaryDirectory() as folder:
        path = Path(folder, "traces.json")
        with path.open("w") as file:
            file.write('{"resourceSpans":[{"scopeSpans":[{"spans":[')
            for place, span in enumerate(spans):
                text = json.dumps(span)
                for trace in range(-(-count // len(spans))):
                    file.write(
                        "," * bool(place or trace) + text.replace(span["traceId"], f"{trace + 1:032x}")
                    )
            file.write("]}]}]}")
        command = ["dataset", "import", path, "--out", path.with_name("cases.xlsx"), "--json"]
        subprocess.run([sys.executable, "-m", "harness", *command], check=True)
        used, size = resource.getrusage(resource.RUSAGE_CHILDREN), path.stat().st_size
    seconds = used.ru_utime + used.ru_stime
    print(f"{size / 1e6:.0f} MB of JSON: {used.ru_maxrss / 1024:.0f} MB at the peak, {seconds:.0f} s of CPU")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
