"""Makes the workbooks in this folder. Needs LibreOffice, which calculates and saves them."""

import datetime
import subprocess
import tempfile
from pathlib import Path

import openpyxl

SHEETS = {
    "说明": [["每行一个用例"], ["负责人", "小李"]],
    "Cases": [
        [None, "Moderation, March"],
        [],
        [None, " System.Question ", "owner"],
        [None, '{"sample_id": 7,\n "title": "周末露营", "ground_truth": {"score": 71}}', "小李"],
        [],
        [None, '="{""title"": """&"算出"&"""}"', "Zoë"],
    ],
    "Types": [
        ["code", "day", "moment", "count", "share", "flag", "nothing"],
        ["007", datetime.date(2024, 3, 1), datetime.datetime(2024, 3, 1, 9, 30), "=60+4", 0.25, True, '=""'],
    ],
    "Errors": [["title", "score"], ["a", "=1/0"], ["b", 2], ["=NA()", "=NA()"]],
    "Merged": [["topic", "title"], ["露营", "a"], [None, "b"], ["美食", "c"]],
}

book = openpyxl.Workbook()
book.remove(book.active)
for name, rows in SHEETS.items():
    sheet = book.create_sheet(name)
    for row in rows:
        sheet.append(row)
book["Cases"].merge_cells("B1:C1")
book["Merged"].merge_cells("A2:A3")
book["Types"]["E2"].number_format = "0%"
with tempfile.TemporaryDirectory() as folder:
    book.save(source := Path(folder, "libreoffice.xlsx"))
    for kind in ("xlsx", "xls", "ods"):
        command = ["soffice", "--headless", "--convert-to", kind, "--outdir", Path(__file__).parent, source]
        subprocess.run(command, check=True)
