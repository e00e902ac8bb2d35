"""Reading llama.cpp's log to tell whose fault a failure is."""

import re

from makobench.errors import EngineTooOld, Fault, MakoError, OutOfMemory, Rejected, RigFault
from makobench.text import one_line

_NO_CARD = re.compile(
    r"no usable GPU|no CUDA-capable device|no kernel image|fallen off the bus|driver version is insufficient"
    r"|busy or unavailable|uncorrectable ECC"
)
_NO_MEMORY = re.compile(r"out of memory|(failed|unable) to allocate|bad_alloc", re.IGNORECASE)
_TOO_NEW = re.compile(r"un(known|supported) (model architecture|pre-tokenizer type|tokenizer): '[^'\n]*'")
_UNREADABLE = re.compile(r"Permission denied|Input/output error|No such file|mmap failed|read error")
_CAUSE = re.compile(r"(?:error loading model|failed to initialize the context): (.+)")


def explain(log: str, otherwise: MakoError | None = None) -> MakoError:
    """The error that a failed call's log amounts to. Unless told otherwise, the file is to blame."""
    log = re.sub(
        r"^llama_model_loader: - kv .*|^print_info: .*", "", log, flags=re.MULTILINE
    )  # the file's text
    if found := _NO_CARD.search(log):
        remedy = "Check `nvidia-smi`. After a change of cards, rebuild with `scripts/setup --rebuild`."
        return RigFault(f"The engine cannot use the GPUs: {found.group()}.", remedy)
    if _NO_MEMORY.search(log):
        return OutOfMemory(
            "The engine ran out of memory.", "Free some memory, or raise the margins in hardware.toml."
        )
    if found := _TOO_NEW.search(log):
        return EngineTooOld(
            f"Too new for our engine: {one_line(found.group())}.", "Try again after an upgrade."
        )
    if otherwise:
        return otherwise
    cause = found.group(1) if (found := _CAUSE.search(log)) else "no reason given"
    cause = one_line(re.sub(r"(?<!\S)['\"]?/.*/", "", cause))  # the note is public: no folders
    if _UNREADABLE.search(log):
        return Fault(
            f"The engine could not read the model's file: {cause}.", "Check the disk and permissions."
        )
    return Rejected(
        f"The engine cannot load this model: {cause}.", "Check the file, or try another quantization."
    )
