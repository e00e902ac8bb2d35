"""Our CPU kernels for Q8_0 products and attention, compiled on first use.

They take the names of two of the engine's functions, and hand back to those whatever they do not cover.
Each result is summed in one order, so a reply does not depend on what else is in the batch.
"""

import ctypes
import hashlib
import os
import subprocess
import tempfile
from importlib.metadata import distribution
from pathlib import Path

import platformdirs

# They read the engine's private structures, so another version must be checked before it is named here.
ENGINE_VERSION = "0.3.38"
_AVX2 = ("avx2", "fma", "f16c")
_AVX512 = (*_AVX2, "avx512f", "avx512bw", "avx512vl", "avx512vnni")
_SOURCES = Path(__file__).parent
_ENGINE = distribution("llama-cpp-python")
_LIBRARIES = Path(str(_ENGINE.locate_file("llama_cpp/lib")))


def engine_has_cuda() -> bool:
    return any(_LIBRARIES.glob("libggml-cuda*"))


def install() -> bool:
    """Call it before the engine is imported. False where the engine's own kernels stay in use."""
    setting = os.environ.get("MAKOBENCH_KERNELS")
    if setting == "0" or _ENGINE.version != ENGINE_VERSION or engine_has_cuda():
        return False
    try:
        present = set(Path("/proc/cpuinfo").read_text().replace("_", "").split())
        if not present.issuperset(_AVX2):
            return False
        ctypes.CDLL(str(_compiled(_AVX512 if setting != "avx2" and present.issuperset(_AVX512) else _AVX2)))
    except (OSError, subprocess.CalledProcessError):
        return False
    return True


def _compiled(instructions: tuple[str, ...]) -> Path:
    command = [
        *os.environ.get("CXX", "c++").split(),
        *("-std=c++17", "-O3", "-ffp-contract=off", "-shared", "-fPIC"),
        *(f"-m{name}" for name in instructions),
        f"-I{_ENGINE.locate_file('include')}",
        *map(str, sorted(_SOURCES.glob("*.cpp"))),
        *(f"-L{_LIBRARIES}", f"-Wl,-rpath,{_LIBRARIES}", "-lggml-cpu", "-lggml-base", "-ldl"),
    ]
    sources = [path.read_bytes() for path in sorted(_SOURCES.iterdir()) if path.suffix in (".cpp", ".h")]
    digest = hashlib.sha256(repr([command, sources]).encode()).hexdigest()[:12]
    library = platformdirs.user_cache_path("makobench") / "engine" / f"kernels-{digest}.so"
    if not library.exists():
        library.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=library.parent) as scratch:  # another process may be at it too
            subprocess.run([*command, "-o", f"{scratch}/built"], check=True, capture_output=True)
            Path(scratch, "built").replace(library)
    return library
