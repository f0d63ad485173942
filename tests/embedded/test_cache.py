import errno
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.models.embedded import Unusable
from harness.models.embedded.source import cached


def test_two_callers_at_once_convert_once_and_both_get_the_whole_file():
    writes = []

    def write(target):
        writes.append(target.write_text("half"))
        time.sleep(0.2)
        target.write_text("whole")

    with ThreadPoolExecutor() as pool:
        contents = list(pool.map(lambda _: cached("model", write).read_text(), range(2)))
    assert (contents, len(writes)) == (["whole", "whole"], 1)


def test_what_a_killed_conversion_left_is_never_taken_for_the_model(models_folder):
    models_folder.mkdir(parents=True)
    (models_folder / "model.Q8_0.partial").write_text("half")
    assert cached("model", lambda target: target.write_text("whole")).read_text() == "whole"
    assert not list(models_folder.glob("*.partial"))


def test_a_full_disk_names_the_way_out_and_leaves_nothing_behind(models_folder):
    def write(target):
        target.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(Unusable, match=r"No space left.*HARNESS_CACHE"):
        cached("model", write)
    assert {file.suffix for file in models_folder.iterdir()} <= {".lock"}
