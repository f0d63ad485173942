"""The peak memory of a run, reports included, whose workbook has a picture of its own on each row.

uv run python benchmarks/pictures.py [ROWS]
"""

import io
import json
import os
import sys
import threading
from concurrent.futures import ProcessPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

PLAN = """---
dataset: {{path: cases.xlsx, images: [photo]}}
agent: {{model: compatible/agent, base_url: "http://127.0.0.1:{port}/v1", prompt: agent.md}}
concurrency: 32
---
# Pictures

## Metrics
| Metric | Measure | Target |
|---|---|---|
| Accuracy | `accuracy(is_spam)` | |
"""
MESSAGE = {"role": "assistant", "content": '{"is_spam": true}'}
REPLY = json.dumps({"choices": [{"message": MESSAGE, "finish_reason": "stop"}]}).encode()


def write_workbook(folder: Path, rows: int) -> None:
    import numpy as np
    from PIL import Image
    from xlsxwriter import Workbook

    random = np.random.default_rng(0)
    with Workbook(folder / "cases.xlsx", {"tmpdir": folder}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "photo", "ground_truth.is_spam"])
        sheet.set_column(1, 1, 20)
        for row in range(1, rows + 1):
            content, path = io.BytesIO(), folder / f"{row}.jpg"
            Image.fromarray(random.integers(0, 256, (480, 640, 3), np.uint8)).save(
                content, "JPEG", quality=80
            )
            path.write_bytes(content.getvalue())
            sheet.set_row(row, 80)
            sheet.write_row(row, 0, [row, None, row % 2 == 0])
            sheet.insert_image(row, 1, str(path), {"x_scale": 0.2, "y_scale": 0.2})


class Agent(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_: object) -> None:
        pass

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        self.wfile.write(b"HTTP/1.1 200 OK\r\ncontent-length: %d\r\n\r\n%s" % (len(REPLY), REPLY))


def resident(process: psutil.Process) -> int:
    """Of the run and the processes that it has started, together."""
    try:
        return sum(each.memory_info().rss for each in (process, *process.children(recursive=True)))
    except psutil.NoSuchProcess:
        return 0


def main(rows: int) -> None:
    with TemporaryDirectory() as name, ThreadingHTTPServer(("127.0.0.1", 0), Agent) as server:
        folder = Path(name)
        with ProcessPoolExecutor(1) as apart:  # a child's peak counts from the size of its parent
            apart.submit(write_workbook, folder, rows).result()
        (folder / "agent.md").write_text("Is it spam?")
        (folder / "plan.md").write_text(PLAN.format(port=server.server_port))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        command = [sys.executable, "-m", "harness", "run", "plan.md", "--out", "run", "--json"]
        with (folder / "out.json").open("w") as out:
            run, peak = psutil.Popen(command, cwd=folder, stdout=out), 0
            while not (ended := os.wait4(run.pid, os.WNOHANG))[0]:
                peak = max(peak, resident(run))
                threading.Event().wait(0.5)
        server.shutdown()
        usage, metric = ended[2], json.loads((folder / "out.json").read_text())["metrics"][-1]
        print(f"{metric['n']:,} rows measured, {(folder / '1.jpg').stat().st_size / 1e3:.0f} KB a picture")
        for file in ("cases.xlsx", "run/results.xlsx", "run/report.html"):
            print(f"{file}: {(folder / file).stat().st_size / 1e6:.0f} MB")
        print(f"peak of all processes, sampled: {peak / 1e6:.0f} MB")
        print(f"peak of the largest (Linux): {usage.ru_maxrss * 1024 / 1e6:.0f} MB")
        print(f"CPU: {usage.ru_utime + usage.ru_stime:.0f} s")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000)
