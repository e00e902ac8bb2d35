from dataclasses import replace

import pytest

from makobench.catalog.model import Header
from makobench.catalog.resolve import resolve
from makobench.catalog.screen import Evidence, screen
from tests.catalog.llama_folder import write_llama
from tests.support.synthetic import CHATML, TINY, write_gguf


@pytest.mark.parametrize(
    ("facts", "what"),
    [
        ({"task": "text-to-image"}, "image generator"),
        ({"task": None, "tags": ("diffusers",)}, "image generator"),
        ({"task": "image-to-video"}, "video generator"),
        ({"task": "text-to-speech"}, "audio or music generator"),
        ({"task": "text-to-audio"}, "audio or music generator"),
        ({"task": "image-to-3d"}, "3D generator"),
        ({"task": "feature-extraction"}, "embedding"),
        ({"keys": {"llama.pooling_type": 3}}, "embedding"),
        ({"task": "text-ranking"}, "reranking"),
        ({"keys": {"llama.pooling_type": 4}}, "reranking"),
        ({"task": "text-classification"}, "classification"),
        ({"task": "text-classification", "tags": ("reward-model",)}, "reward"),
        ({"tags": ("llama-guard",)}, "guard"),
        ({"spec": replace(TINY, template="<BEGIN UNSAFE CONTENT CATEGORIES>" + CHATML)}, "guard"),
        ({"task": "translation"}, "translation"),
        ({"task": "image-to-text"}, "captioning"),
        ({"task": "automatic-speech-recognition"}, "speech to text"),
        ({"task": "summarization"}, "summaries"),
        ({"spec": replace(TINY, template=None)}, "No chat template"),
    ],
)
def test_each_category_is_rejected_with_a_line(publish, facts, what):
    publish("maker/Tiny", "Q8_0", **facts)
    model = resolve("maker/Tiny")
    assert model.verdict == "rejected" and what in model.note
    assert len(model.note) < 120 and "\n" not in model.note


@pytest.mark.parametrize(
    ("card", "verdict"),
    [
        ("**Tiny** is a 1.5B information extraction model for invoices.", "rejected"),
        ("---\nlicense: mit\n---\n# Tiny\n\nTiny is a small, fast\nreward model.", "rejected"),
        ("Tiny is a chat model trained with a reward model.", "accepted"),
        ("Tiny is an assistant. Its judge is a reward model.", "accepted"),
        ("Tiny is a helpful model and not a guard model.", "accepted"),
    ],
)
def test_the_card_counts_only_where_it_describes_the_model(publish, card, verdict):
    (publish("maker/Tiny", "Q8_0").folder / "README.md").write_text(card)
    assert resolve("maker/Tiny").verdict == verdict


@pytest.mark.parametrize(
    ("name", "facts", "verdict"),
    [
        ("Vanguard-Chat", {}, "accepted"),
        ("Tiny", {"tags": ("translation", "summarization", "roleplay")}, "accepted"),
        ("Tiny", {"task": None}, "accepted"),
        ("Night-Guard-RP", {}, "unclear"),
        ("Tiny-Base", {}, "unclear"),
        ("Tiny", {"tags": ("translation",)}, "unclear"),
        ("Tiny", {"task": "question-answering"}, "unclear"),
        ("Tiny-Translate", {"tags": ("translation",)}, "rejected"),
    ],
)
def test_a_hunch_never_rejects(publish, name, facts, verdict):
    publish(f"maker/{name}", "Q8_0", **facts)
    model = resolve(f"maker/{name}")
    assert (model.verdict, bool(model.note)) == (verdict, verdict != "accepted")


def test_a_quantization_is_judged_by_its_makers_repo_too(publish):
    write_llama(publish("maker/Tiny", task=None).folder, architectures=["LlamaForSequenceClassification"])
    publish("bartowski/Tiny-GGUF", "Q8_0", base_model="maker/Tiny")
    assert "LlamaForSequenceClassification" in resolve("bartowski/Tiny-GGUF").note


@pytest.mark.parametrize("architecture", ["LlamaForCausalLM", "GPT2LMHeadModel"])
def test_safetensors_without_a_template_are_a_base_checkpoint(tmp_path, architecture):
    write_llama(tmp_path / "m", template=None, architectures=[architecture])
    model = resolve(str(tmp_path / "m"))
    assert model.verdict == "rejected" and "No chat template" in model.note


def test_vision_chat_models_get_text_tests_only(publish):
    publish("maker/Tagged", "Q8_0", task="image-text-to-text")
    (publish("maker/Beside", "Q8_0").folder / "mmproj-F16.gguf").write_bytes(b"")
    publish("maker/Blind", "Q8_0")
    models = [resolve(f"maker/{name}") for name in ("Tagged", "Beside", "Blind")]
    assert [m.notes for m in models] == [("text tests only",), ("text tests only",), ()]
    assert {m.verdict for m in models} == {"accepted"}


def test_local_files_are_screened_by_their_headers(tmp_path, llama_source):
    assert "embedding" in resolve(str(llama_source / "models" / "ggml-vocab-bert-bge.gguf")).note
    projector = write_gguf(tmp_path / "mmproj-F16.gguf", replace(TINY, architecture="clip"), "F16")
    assert "projector" in resolve(str(projector)).note


def test_a_name_and_a_card_that_agree_reject(publish):
    for name in ("Tiny-Guard", "Tiny"):
        (publish(f"maker/{name}", "Q8_0").folder / "README.md").write_text("It labels chats safe or unsafe.")
    assert resolve("maker/Tiny-Guard").note.endswith("a guard model, going by its name and its card.")
    assert resolve("maker/Tiny").verdict == "unclear"


def test_a_diffusion_model_is_rejected_before_it_is_downloaded():
    header = Header({"general.architecture": "llada"}, (), 0)
    verdict, note = screen(Evidence("acme/Chat-Instruct", header=header, template="{{ messages }}"))
    assert (verdict, "diffusion" in note) == ("rejected", True)
