"""The text and ranking measures, held against the libraries that define them."""

import random
from types import SimpleNamespace

import pytest
import sacrebleu
from rouge_score.rouge_scorer import RougeScorer
from sklearn.metrics import label_ranking_average_precision_score, ndcg_score, recall_score

from harness.checks.engine import Broke, CaseFault, Stopped
from tests.checks.rows import computed
from tests.checks.test_unmeasured import rules

ENGLISH = "The the cat, sat on a mat. Don't 3.5 well-known snake_case\n"
CHINESE = "今 天 天 气 很 好 ， 适 合 出 门 。 GPT4"


def pairs(words, joiner):
    draw = random.Random(0)
    return [
        [joiner.join(draw.choices(words.split(" "), k=draw.randint(0, 14))) for _ in "ab"] for _ in range(60)
    ]


def value(check, a, b):
    return computed(check, text=a, ground_truth={"x": b}).value


def test_chrf_is_sacrebleus_with_the_answer_first():
    for a, b in pairs(ENGLISH, " ") + pairs(CHINESE, ""):
        assert value("chrf(text, ground_truth.x)", a, b) == sacrebleu.sentence_chrf(a, [b]).score / 100


def test_rouge_l_is_rouge_scores():
    for a, b in pairs(ENGLISH, " "):
        expected = RougeScorer(["rougeL"]).score(b, a)["rougeL"].fmeasure
        assert value("rouge_l(text, ground_truth.x)", a, b) == pytest.approx(expected)


def test_rouge_l_takes_each_chinese_character_as_a_word():
    by_character = SimpleNamespace(tokenize=lambda text: [each for each in text if each.isalpha()])
    for a, b in pairs(CHINESE.removesuffix(" GPT4"), ""):
        expected = RougeScorer(["rougeL"], tokenizer=by_character).score(b, a)["rougeL"].fmeasure
        assert value("rouge_l(text, ground_truth.x)", a, b) == pytest.approx(expected)
    assert value("rouge_l(text, ground_truth.x)", "用ＧＰＴ4写", "用 gpt4 读") == pytest.approx(2 / 3)


def test_a_text_too_long_to_compare_is_unmeasured():
    assert type(computed("chrf(text, 'a')", text="a" * 200_000)) is Stopped


def test_the_ranking_measures_are_scikit_learns():
    draw = random.Random(0)
    for _ in range(30):
        gains, got, k = [3, *draw.choices([0, 0, 1, 2], k=7)], draw.sample(range(8), 8), draw.randint(1, 9)
        scores, relevant = [-got.index(n) for n in range(8)], [n for n in range(8) if gains[n]]
        row = {
            "output": got,
            "ground_truth": {"gains": dict(zip("01234567", gains, strict=True)), "ids": relevant},
        }
        is_relevant, is_first = list(map(bool, gains)), [n == 0 for n in range(8)]
        for check, expected in {
            f"ndcg(ground_truth.gains, output, {k})": ndcg_score([gains], [scores], k=k),
            f"ndcg(ground_truth.ids, output, k={k})": ndcg_score([is_relevant], [scores], k=k),
            f"recall_at(ground_truth.ids, output, {k})": recall_score(
                is_relevant, [n in got[:k] for n in range(8)]
            ),
            "reciprocal_rank([0], output)": label_ranking_average_precision_score([is_first], [scores]),
        }.items():
            assert computed(check, **row).value == pytest.approx(expected)


@pytest.mark.parametrize(
    ("check", "expected"),
    [
        ("recall_at('7、8', [7, 7, 9], 3)", 0.5),
        ("ndcg(['a'], ['a', 'a', 'a'], 3)", 1),
        ("ndcg(['a', 'b'], [], 3)", 0),
        ("reciprocal_rank(['b', 'c'], ['a', 'a', 'c', 'b'])", 1 / 3),
        ("reciprocal_rank('b', ['a'])", 0),
    ],
)
def test_an_id_counts_once_however_it_is_typed(check, expected):
    assert computed(check).value == pytest.approx(expected)


def test_a_case_that_expects_nothing_is_at_fault_and_an_answer_without_ids_is():
    assert type(computed("recall_at(input.none, tools, 3)")) is CaseFault
    assert type(computed("recall_at(input.items, output.items, 3)")) is Broke


def test_a_missing_argument_is_the_prompts_fault():
    with pytest.raises(ValueError, match=r"it is written chrf\(answer, reference\)"):
        computed("chrf(text)")


def test_a_word_list_keeps_a_name_that_is_now_a_function(space):
    space.write("words.txt", "bad\n")
    prompt = "---\nlists: {fits: words.txt}\n---\n" + rules("not found(fits, text)").replace(
        "r0", "similarity"
    )
    ran = space.recorded(['"bad"', '"good"'], [1, 1], "rate(similarity)", prompt=prompt)
    assert ran.value("rate(similarity)") == 0.5
