import base64
import io

import openai
import pytest
from PIL import Image

from harness.models.embedded.server import serve
from harness.models.embedded.source import sees_images


def test_a_model_sees_by_its_projector_its_config_or_its_name(tmp_path):
    for name in ("blind.gguf", "vlm.gguf", "seeing.gguf", "seeing.mmproj.gguf"):
        (tmp_path / name).touch()
    for name, config in {"text": "{}", "tuned": '{"vision_config": {}}'}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "config.json").write_text(config)
    names = ["blind.gguf", "vlm.gguf", "seeing.gguf", "text", "tuned", "SmolLM3-3B", "SmolVLM-256M-Instruct"]
    assert [name for name in names if sees_images(tmp_path / name)] == ["seeing.gguf", "tuned", names[-1]]


@pytest.mark.embedded
def test_smolvlm_names_the_colour_of_a_picture():
    Image.new("RGB", (64, 64), "blue").save(picture := io.BytesIO(), "PNG")
    address = f"data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}"
    content = [
        {"type": "image_url", "image_url": {"url": address}},
        {"type": "text", "text": "What colour is this?"},
    ]
    with serve("SmolVLM-256M-Instruct") as server, openai.OpenAI(**vars(server)) as client:
        messages = [{"role": "user", "content": content}]
        reply = client.chat.completions.create(model="local", messages=messages, temperature=0, max_tokens=12)
    assert "blue" in reply.choices[0].message.content.lower()
