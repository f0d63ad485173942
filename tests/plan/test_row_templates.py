import pytest

from harness.agents.templates import RowTemplate

INPUT = {"title": "<满减>", "goods": [{"id": 1}, {"id": 2}], "shop": {"name": "甲"}}


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("{{ goods }}", INPUT["goods"]),
        ("{{ goods | map(attribute='id') }}", [1, 2]),
        ("{{ title }}{{ shop }}", '<满减>{"name": "甲"}'),
        ("{{ title | tojson }}", '"<满减>"'),
        ("{{ absent | default(0) }}", 0),
        ("{% for k, v in shop.items() %}{{ k }}={{ v }}{% endfor %}", "name=甲"),
        ("${NAME}", "${NAME}"),
    ],
)
def test_a_template_gives_json_values_and_never_pythons_spelling(template, value):
    assert RowTemplate(template).fill(INPUT) == value


@pytest.mark.parametrize(
    "template",
    [
        "{{ titel }}",
        "a {{ shop.nmae }}",
        "{{ {'a': [titel]} }}",
        "{{ input.items }}",
        "a {{ range }}",
        "{{ goods | map(attribute='di') }}",
        "{{ title.__class__ }}",
        "{{ goods.pop() }}",
        "{{ title + 1 }}",
    ],
)
def test_what_the_input_lacks_is_an_error_and_never_sent(template):
    with pytest.raises(ValueError, match=r"\w"):
        RowTemplate(template).fill(INPUT)
